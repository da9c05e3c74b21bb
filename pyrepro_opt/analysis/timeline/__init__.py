"""The hazards of a Stream program: what its timepoints, fences and regions leave unordered.

`explore.analyse` is the way in. It follows the host's code (`flow`) with symbolic numbers
(`numbers`), one op at a time (`host`), and holds each access against the earlier ones that it does
not wait for (`memory`). Where paths meet, their states are merged (`state`). What it finds
is kept as facts (`findings`), which the rules of `lint/stream/` put into words.
"""
