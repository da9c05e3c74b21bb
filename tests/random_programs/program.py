"""A module, a sequence of calls to it, and what the caller must see."""

from random import Random
from typing import NamedTuple

from reduction import Parts

from random_programs.blocks import DYNAMIC, MOST_DYNAMIC
from random_programs.functions import entry_that_shows_globals
from random_programs.module import FEATURES, Module


class Call(NamedTuple):
    function: str
    buffers: list[int]
    """Which of the program's buffers it is given."""
    scalars: list[int]
    has_fences: bool
    is_read_at_once: bool
    """Results are read after the last call, to show any that a later call overwrites. But a result
    may rightly be an argument's own memory, so it is read at once if a later call writes that."""


class Program:
    """`text` is the Flow module. The caller makes `buffers` once, and then makes `calls` in order.

    `expected` has what each call returns, and what each buffer holds in the end.
    """

    def __init__(self, seed, omitted=frozenset(), features=FEATURES):
        self.parts = Parts(omitted)
        self.module = module = Module(Random(seed), self.parts, features)
        self.buffers = []
        drawn = [self.draw_call() for _ in range(module.random.randint(2, 4))]
        drawn = [each for each in drawn if self.parts.keeps()]
        if (shows_globals := entry_that_shows_globals(module)).results:
            drawn.append((shows_globals, {}, [0, 0]))

        self.text, state = module.link(list(dict.fromkeys(entry for entry, _, _ in drawn)))
        self.calls, self.expected, contents = [], {}, dict(enumerate(self.buffers))
        for number, (entry, given, scalars) in enumerate(drawn):
            buffers = [given[view] for view in entry.views]
            results, after = entry(state, [contents[each] for each in buffers], scalars)
            contents.update(zip(buffers, after, strict=True))
            self.expected[f"the results of call {number}"] = [each.tolist() for each in results]
            written_later = {
                theirs[view] for later, theirs, _ in drawn[number + 1 :] for view in later.written
            }
            is_read_at_once = not written_later.isdisjoint(buffers)
            self.calls.append(
                Call(entry.name[1:], buffers, scalars, entry.has_fences, is_read_at_once)
            )
        for number, array in contents.items():
            self.expected[f"buffer {number}"] = array.tolist()

    def draw_call(self):
        random = self.module.random
        entry, n = random.choice(self.module.entries), random.choice([0, 1, 5, MOST_DYNAMIC])
        given = {}
        for view in entry.views:
            given[view] = self.draw_buffer(n if view.size == DYNAMIC else view.size, given.values())
        return entry, given, [n, random.randrange(64)]

    def draw_buffer(self, size, taken):
        """A new buffer, or one from an earlier call, as a cache is. No call gets one twice."""
        module = self.module
        earlier = [n for n, each in enumerate(self.buffers) if len(each) == size and n not in taken]
        if "shared-buffers" in module.features and earlier and module.random.random() < 0.7:
            return module.random.choice(earlier)
        self.buffers.append(module.array(size))
        return len(self.buffers) - 1

    def __str__(self):
        """The module, with its calls and what they must give in comments."""
        used = sorted({each for call in self.calls for each in call.buffers})
        notes = [f"buffer {each} starts as {self.buffers[each].tolist()}" for each in used]
        for number, call in enumerate(self.calls):
            arguments = [*(f"buffer {each}" for each in call.buffers), *map(str, call.scalars)]
            results = self.expected[f"the results of call {number}"]
            notes.append(f"call {number}: @{call.function}({', '.join(arguments)}) gives {results}")
        notes += [f"buffer {each} ends as {self.expected[f'buffer {each}']}" for each in used]
        return "".join(f"// {note}\n" for note in notes) + self.text
