"""Initializers, private functions, and the public ones that trade in buffer views."""

import re

from random_programs import tensor_ops
from random_programs.blocks import Block, Index, declared, names, types

VIEW = "!hal.buffer_view"


class Function(Block):
    """Besides `%n`, each has a number from 0 to 63 that steers its offsets, branches and loops."""

    def __init__(self, module, name):
        super().__init__(module)
        self.name, self.steering = name, Index(module.name())
        self.indices.append(self.steering)

    def some_arguments(self):
        sizes = self.random.choices(self.module.sizes, k=self.random.randint(1, 3))
        return [self.module.tensor(size) for size in sizes]

    def enclosed(self, header, terminator):
        body, used = [], set()
        for line in reversed([*self.lines, terminator]):
            mentioned = re.findall(r"%\w+", line)
            if line not in self.module.fillers or mentioned[0] in used:
                body.insert(0, line)
                used.update(mentioned)
        numbers = sorted(int(name[2:]) for name in used if name.startswith("%c"))
        constants = [f"%c{number} = arith.constant {number} : index" for number in numbers]
        return [f"{header} {{", *constants, *body, "}"]


class Initializer(Function):
    """Gives `variable` its first value."""

    def __init__(self, module, variable):
        super().__init__(module, variable.name)
        for name in ("%n", self.steering):
            self.define(name, "arith.constant 5 : index", lambda: 5)
        if module.globals:
            self.add(tensor_ops.load_global)
        self.grow(self.random.randrange(3))
        tensor_ops.write_global(self, variable)

    def text(self):
        return self.enclosed("util.initializer", "util.return")


class Callee(Function):
    """A private function that is never inlined. It may return its own arguments."""

    def __init__(self, module, name):
        super().__init__(module, name)
        self.tensor_arguments = self.some_arguments()
        self.arguments = [*self.tensor_arguments, Index("%n"), self.steering]
        self.tensors += self.receive(self.tensor_arguments)
        self.grow(self.random.randrange(4))
        self.results = [self.tensor() for _ in range(self.random.randint(1, 3))]

    def __call__(self, state, contents):
        state.bind(self.arguments, contents)
        return self.run(state, self.results)

    def text(self):
        header = (
            f"util.func private {self.name}({declared(self.arguments)}) -> ({types(self.results)})"
            " attributes {inlining_policy = #util.inline.never}"
        )
        return self.enclosed(header, f"util.return {names(self.results)} : {types(self.results)}")


class Entry(Function):
    """A public function. It takes `views`, then `%n` and the steering number, then any fences.

    In the state, a view's name stands for what the caller's buffer holds.
    """

    def __init__(self, module, name):
        super().__init__(module, name)
        self.views, self.results, self.has_fences = [], [], False
        self.written = {}  # For each view that is stored in, the tensor that it then holds.
        for index in ("%n", self.steering):
            self.define(index, f"arith.index_cast {index}_i32 : i32 to index", int, f"{index}_i32")

    def __call__(self, state, buffers, scalars):
        """Gives the results, and what the buffers hold afterwards."""
        state.bind([*self.views, *self.scalars], [*buffers, *scalars])
        return self.run(state, self.results), state.read(self.views)

    @property
    def scalars(self):
        return ["%n_i32", f"{self.steering}_i32"]

    @property
    def wait(self):
        return "wait(%wait) => " if self.has_fences else ""

    def import_view(self, view):
        text = f"hal.tensor.import {self.wait}{view} : {VIEW} -> {view.shaped}"
        self.add(lambda _: [self.copy(view, text)])

    def store_in(self, view):
        """Leaves a tensor in the caller's buffer. What was imported from there keeps its value."""
        value = self.tensor(view.size)
        if not self.module.parts.keeps():
            return value
        self.steps.append(lambda state: state.bind([view], state.read([value])))
        text = f"hal.tensor.alias {self.wait}{value} : {value.shaped} to {view} : {VIEW}"
        self.written[view] = self.copy(value, text)
        return self.written[view]

    def finish(self, returned):
        """The signal fence covers all that is returned or stored."""
        covered = list(dict.fromkeys([*returned, *self.written.values()]))
        if self.has_fences:
            ready = [self.module.tensor(each.size) for each in covered]
            self.lines.append(
                f"{names(ready)} = hal.tensor.barrier join({names(covered)} : {types(covered)})"
                " => %signal : !hal.fence"
            )
            self.steps.append(lambda state: state.bind(ready, state.read(covered)))
            returned = [ready[covered.index(each)] for each in returned]
        self.results = [
            self.copy(each, f"hal.tensor.export {each} : {each.shaped} -> {VIEW}")
            for each in returned
        ]

    def text(self):
        arguments = [f"{view}: {VIEW}" for view in self.views]
        arguments += [f"{scalar}: i32" for scalar in self.scalars]
        arguments += ["%wait: !hal.fence", "%signal: !hal.fence"] if self.has_fences else []
        views = ", ".join([VIEW] * len(self.results))
        model = ', iree.abi.model = "coarse-fences"' if self.has_fences else ""
        return self.enclosed(
            f"util.func public {self.name}({', '.join(arguments)}) -> ({views})"
            f" attributes {{iree.abi.stub{model}}}",
            f"util.return {names(self.results)} : {views}" if self.results else "util.return",
        )


def random_entry(module, name, length):
    entry, random, features, parts = (
        Entry(module, name),
        module.random,
        module.features,
        module.parts,
    )
    entry.has_fences = "fences" in features and random.random() < 0.7 and parts.keeps()
    inputs = entry.some_arguments()
    for view in inputs:
        entry.import_view(view)
    entry.grow(length // 2)
    if "second-imports" in features:
        entry.import_view(random.choice(inputs))
    entry.grow(length - length // 2)

    mutated = [view for view in inputs if "mutation" in features and random.random() < 0.6]
    outputs = entry.some_arguments()[:2] if "output-storage" in features else []
    stored = [entry.store_in(view) for view in mutated + outputs]
    entry.views = inputs + outputs
    if stored:
        entry.grow(random.randrange(2))

    returned = [entry.tensor() for _ in range(random.randint(1, 3))]
    returned += [each for each in stored if random.random() < 0.5]
    kept = [each for each in returned if parts.keeps()]
    if not entry.has_fences and "unused-stores" not in features:
        kept += [each for each in entry.written.values() if each not in kept]
    entry.finish(kept if kept or entry.written else returned[:1])
    return entry


def entry_that_shows_globals(module):
    entry = Entry(module, "@globals")
    shown = [each for each in module.mutable_globals if module.parts.keeps()]
    entry.finish([tensor_ops.read_global(entry, each) for each in shown])
    return entry
