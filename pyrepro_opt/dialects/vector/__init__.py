"""Values in vector registers. The Ascend 950's compiler outlines its vector work in these ops.

Those that it uses are declared. The others pass through as foreign ops.
"""
