"""Searches for offsets that keep buffers under a capacity, filling memory from the bottom up.

Time is a row of sections, and the skyline is how high each is filled. Some lowest packing has
every buffer resting on another or on the floor, so it is enough to decide, for a valley of the
skyline, which buffers rest on its floor. Where none does, the floor rises and the bytes are
wasted. A section can waste only its slack: the capacity less all that is alive in it.

A dead end blames the sections of its valley, and the search jumps back to the last move that
changed one of them. Sections that often fail are decided first, in later attempts too.

Sets are bit masks. Only integers are compared, so the result is the same on every machine.
"""

from collections.abc import Sequence
from itertools import accumulate
from operator import or_
from typing import NamedTuple

__all__ = ["Block", "Search", "section_loads"]

Block = tuple[int, int, int]
"""A buffer's first section, the section after its last, and its size."""

_STEPS_PER_MOVE = 16  # and one more for each section that the move looks at
_MOVES_PER_BLOCK = 12  # many short attempts do better than one long one
_FAILURE_WEIGHT = 16


def section_loads(blocks: Sequence[Block]) -> list[int]:
    """The bytes alive in each section."""
    changes = [0] * (max((stop for _, stop, _ in blocks), default=0) + 1)
    for first, stop, size in blocks:
        changes[first] += size
        changes[stop] -= size
    return list(accumulate(changes[:-1]))


class Search:
    """Repeated attempts on one problem, each in a new order. Blocks must not be empty."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.loads = section_loads(blocks)
        self.failures = [0] * len(self.loads)
        from random import Random  # Slow to import, and most layouts need no search.

        self.random = Random(0)

    def attempt(self, capacity: int, steps: int) -> tuple[list[int] | None, int]:
        """Offsets within a capacity no less than any load, if found, and the steps spent."""
        order = self._next_order()
        self.failures = [weight * 7 // 10 for weight in self.failures]
        skyline = _Skyline([self.blocks[i] for i in order], self.loads, capacity, self.failures)
        if not skyline.fill(steps):
            return None, skyline.steps
        placed = sorted(zip(order, skyline.offsets, strict=True))
        return [offset for _, offset in placed], skyline.steps

    def _next_order(self) -> list[int]:
        """Long-lived blocks first, with some noise and a varying regard for size."""
        random = self.random.random  # the one method whose sequence Python keeps stable
        size_power = (0, 1, 3)[int(random() * 3)]
        noise = (100, 400)[int(random() * 2)]
        ranks = [
            ((stop - first) * (1000 + int(random() * noise))) ** 3 * size**size_power
            for first, stop, size in self.blocks
        ]
        return sorted(range(len(ranks)), key=ranks.__getitem__, reverse=True)


class _Move(NamedTuple):
    """A change to one valley, with all that it takes to undo it."""

    first: int
    floor: int
    slack: list[int]
    unplaced: int
    banned: int
    changed: int  # the sections that the move raised, or in which it banned a block
    blamed: int  # the sections whose state made the move necessary
    placed: int  # the block put on the floor, or 0 if the move had no alternative


class _Skyline:
    """One depth-first attempt. Of two blocks that fit, the earlier is tried first."""

    def __init__(
        self, blocks: Sequence[Block], loads: list[int], capacity: int, failures: list[int]
    ) -> None:
        self.blocks = blocks
        self.capacity = capacity
        self.failures = failures
        starts, stops = [0] * (len(loads) + 1), [0] * (len(loads) + 1)
        for index, (first, stop, _) in enumerate(blocks):
            starts[first + 1] |= 1 << index
            stops[stop] |= 1 << index
        self.started_before = list(accumulate(starts, or_))
        self.ended_before = list(accumulate(stops, or_))
        self.alive = [self.started_before[s + 1] & ~self.ended_before[s] for s in range(len(loads))]
        # The extra section is a wall at both ends, since index -1 finds it too.
        self.heights = [0] * len(loads) + [capacity]
        self.slack = [capacity - load for load in loads]
        self.offsets = [0] * len(blocks)
        self.unplaced = (1 << len(blocks)) - 1
        self.banned = 0  # blocks known not to rest on their present floor
        self.focus = loads.index(max(loads))
        self.moves: list[_Move] = []
        self.steps = 4 * len(blocks)

    def fill(self, steps: int) -> bool:
        """Tries to place every block."""
        for _ in range(_MOVES_PER_BLOCK * len(self.blocks)):
            first, stop = self._valley()
            self.steps += _STEPS_PER_MOVE + stop - first + len(self.blocks) // 256
            # The valley and its two walls. Bit 0 is the wall before section 0.
            blamed = (4 << stop) - (1 << first)
            if not self._advance(first, stop, blamed) and not self._jump_back(blamed):
                return False
            if not self.unplaced or self.steps >= steps:
                break
        return not self.unplaced

    def _valley(self) -> tuple[int, int]:
        """The level run of sections that lies downhill from the latest dead end."""
        heights = self.heights
        first = self.focus
        if heights[first] == self.capacity:
            self.steps += len(heights) // 16
            first = self.focus = heights.index(min(heights))
        while True:
            floor, stop = heights[first], first + 1
            while heights[first - 1] == floor:
                first -= 1
            while heights[stop] == floor:
                stop += 1
            left, right = heights[first - 1], heights[stop]
            if left > floor < right:
                return first, stop
            self.steps += 1 + (stop - first) // 4
            first = first - 1 if left <= right else stop

    def _advance(self, first: int, stop: int, blamed: int) -> bool:
        """Raises the parts of a valley where nothing can rest, or else places a block in it."""
        heights, slack, alive, unplaced = self.heights, self.slack, self.alive, self.unplaced
        floor, left, right = heights[first], heights[first - 1], heights[stop]
        over_left = unplaced & self.started_before[first]
        over_right = unplaced & ~self.ended_before[stop]
        inside = unplaced & ~(over_left | over_right)
        candidates = inside & ~self.banned
        if not candidates and self._any_fits(inside, min(left, right) - floor):
            return self._fail(first)  # a banned block could drop into the waste: tried already

        raised = []
        choices, fewest, weight = 0, 1, 0
        for section in range(first, stop):
            here = alive[section]
            if resting := here & candidates:
                count = resting.bit_count() + (2 if slack[section] else 0)
                failures = _FAILURE_WEIGHT + self.failures[section]
                if count * weight < fewest * failures:
                    choices, fewest, weight = resting, count, failures
            elif candidates and here & inside:
                # A banned block may yet rest on a candidate, so the waste is not known.
                if not slack[section]:
                    return self._fail(section)
            elif here & unplaced:
                if here & inside:
                    height = min(left, right)
                else:
                    height = max(left, right)
                    if here & over_left & ~over_right:
                        height = left
                    if here & over_right & ~over_left:
                        height = min(height, right)
                if height - floor > slack[section]:
                    return self._fail(section)
                raised.append((section, height))
            else:
                raised.append((section, self.capacity))

        before = first, floor, slack[first:stop], unplaced, self.banned
        if raised:
            changed = 0
            for section, height in raised:
                heights[section] = height
                slack[section] -= height - floor
                self.banned &= ~alive[section]
                changed |= 2 << section
            self.moves.append(_Move(*before, changed, blamed, 0))
        else:
            block = choices & -choices
            self.moves.append(_Move(*before, self._place(block, floor), blamed, block))
        return True

    def _any_fits(self, blocks: int, room: int) -> bool:
        while blocks:
            index = blocks.bit_length() - 1
            if self.blocks[index][2] <= room:
                return True
            blocks ^= 1 << index
        return False

    def _place(self, block: int, floor: int) -> int:
        """Rests a block on the floor, and returns the sections that it covers."""
        index = block.bit_length() - 1
        first, stop, size = self.blocks[index]
        self.offsets[index] = floor
        self.heights[first:stop] = [floor + size] * (stop - first)
        self.unplaced ^= block
        self.banned &= self.ended_before[first] | ~self.started_before[stop]
        return (2 << stop) - (2 << first)

    def _fail(self, section: int) -> bool:
        self.failures[section] += _FAILURE_WEIGHT
        self.focus = section
        return False

    def _jump_back(self, blamed: int) -> bool:
        """Undoes moves up to the last placement that shares the blame, and bans it."""
        while self.moves:
            move = self.moves.pop()
            first, floor, slack, self.unplaced, self.banned, changed, causes, placed = move
            self.heights[first : first + len(slack)] = [floor] * len(slack)
            self.slack[first : first + len(slack)] = slack
            if changed & blamed:
                blamed |= causes
                if placed:
                    self.moves.append(move._replace(blamed=blamed, placed=0))
                    self.banned |= placed
                    return True
        return False
