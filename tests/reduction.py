"""Makes a failing generated program small.

A generator asks `Parts.keeps` about each thing that it could do without, such as an op, a result or
a call. It draws the same random numbers whatever the answer. So a seed and a set of omitted parts
name a program that is still valid, still has its expected values, and is otherwise unchanged.
"""


class Parts:
    """Numbers a program's parts in the order in which they are asked about."""

    def __init__(self, omitted):
        self.omitted, self.count = omitted, 0

    def keeps(self):
        self.count += 1
        return self.count - 1 not in self.omitted


def reduce(generate, still_fails):
    """The program `generate(omitted)` from which no further part can go while it `still_fails`."""
    omitted = frozenset()
    smallest = generate(omitted)
    stride = max(smallest.parts.count // 4, 1)
    while True:
        before = omitted
        kept = [part for part in reversed(range(smallest.parts.count)) if part not in omitted]
        for start in range(0, len(kept), stride):
            fewer = omitted.union(kept[start : start + stride])
            candidate = generate(fewer)
            if str(candidate) != str(smallest) and still_fails(candidate):
                omitted, smallest = fewer, candidate
        if stride == 1 and omitted == before:
            return smallest
        stride = max(stride // 2, 1)
