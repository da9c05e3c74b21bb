"""Dispatches of two inputs, `a` and `b`, and their executables.

The first result is `3a + b`, and a second one is `a - b`. An input that is read at other indices
than are written gives wrong numbers, or a race, if a plan lets it share memory with a result.
"""

from enum import Enum
from typing import NamedTuple

import numpy as np

from random_programs.blocks import DYNAMIC, names
from random_programs.tensor_ops import sizes_within, write_into

IDENTITY = "affine_map<(i) -> (i)>"


class Reading(Enum):
    """Which element of an input goes into element `i` of a result of `n`."""

    SAME = "same"
    """Element `i`."""
    TIED = "tied"
    """Element `i`, which the first result then overwrites."""
    REVERSED = "reversed"
    """Element `n - 1 - i`, by an indexing map."""
    GATHERED = "gathered"
    """Element `n - 1 - i` modulo the input's own size, by `tensor.extract`."""

    def elements(self, array, n):
        if self in (Reading.SAME, Reading.TIED):
            return array
        return np.resize(array, n)[::-1]


class Binding(NamedTuple):
    name: str
    size: int | str
    reading: Reading | None = None
    """None for a result."""


class Executable(NamedTuple):
    a: Binding
    b: Binding
    size: int | str
    result_count: int
    element: str

    @property
    def name(self):
        inputs = "_".join(f"{each.reading.value}{each.size}" for each in (self.a, self.b))
        return f"{inputs}_to_{self.result_count}x{self.size}".replace(DYNAMIC, "N")

    @property
    def outputs(self):
        first = self.a if self.a.reading is Reading.TIED else Binding("%p", self.size)
        return [first, Binding("%q", self.size)][: self.result_count]

    def compute(self, a, b, n):
        a, b = self.a.reading.elements(a, n), self.b.reading.elements(b, n)
        return [3 * a + b, a - b][: self.result_count]

    def tensor_type(self, binding):
        return f"tensor<{binding.size}x{self.element}>"

    def binding_type(self, binding):
        access = {None: "writeonly", Reading.TIED: "readwrite"}.get(binding.reading, "readonly")
        return f"!iree_tensor_ext.dispatch.tensor<{access}:{self.tensor_type(binding)}>"

    def whole(self, binding):
        """The operands of a load or store of all of a binding, and the binding's type."""
        name, size, type = f"{binding.name}_binding", binding.size, self.binding_type(binding)
        if size == DYNAMIC:
            name, size, type = f"{binding.name}_shaped", "%n", type + "{%n}"
        return f"{name}, offsets = [0], sizes = [{size}], strides = [1]", type

    def text(self):
        inputs, is_dynamic = [self.a, self.b], self.size == DYNAMIC
        bindings = inputs + [each for each in self.outputs if each.reading is None]
        arguments = [f"{each.name}_binding: {self.binding_type(each)}" for each in bindings]
        body = []
        if is_dynamic:
            arguments.insert(len(inputs), "%size: index")
            body.append("%n = iree_tensor_ext.dispatch.workload.ordinal %size, 0 : index")
        body += [
            f"{each.name}_shaped = flow.dispatch.tie_shape {each.name}_binding"
            f" : {self.binding_type(each)}{{%n}}"
            for each in bindings
            if each.size == DYNAMIC
        ]
        for each in inputs:
            box, type = self.whole(each)
            load = f"iree_tensor_ext.dispatch.tensor.load {box} : {type}"
            body.append(f"{each.name} = {load} -> {self.tensor_type(each)}")
        body += self.generic()
        for number, each in enumerate(self.outputs):
            box, type = self.whole(each)
            store = f"iree_tensor_ext.dispatch.tensor.store %results#{number}, {box}"
            body.append(f"{store} : {self.tensor_type(each)} -> {type}")
        workload, workload_type = ("%n", ": index") if is_dynamic else ("", "")
        return [
            f"flow.executable private @{self.name} {{",
            f"flow.executable.export public @{self.name} workgroups({workload}{workload_type})"
            " -> (index, index, index) {",
            f"%x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice({workload})",
            "flow.return %x, %y, %z : index, index, index",
            "}",
            "builtin.module {",
            f"func.func @{self.name}({', '.join(arguments)}) {{",
            *body,
            "return",
            *"}}}",
        ]

    def generic(self):
        """The lines that compute `%results` from `%a` and `%b`."""
        element, type = self.element, self.tensor_type(self.outputs[0])
        ins = [
            each for each in (self.a, self.b) if each.reading in (Reading.SAME, Reading.REVERSED)
        ]
        maps = [
            f"affine_map<(i) -> ({self.size - 1} - i)>"
            if each.reading is Reading.REVERSED
            else IDENTITY
            for each in ins + self.outputs
        ]
        outs = [each.name if each.reading else "%empty" for each in self.outputs]
        operands = f"ins({names(ins)} : {', '.join([type] * len(ins))}) " if ins else ""
        out_types = ", ".join([type] * len(outs))
        scalars = ", ".join(f"{each.name}_i: {element}" for each in ins + self.outputs)
        empty = f"%empty = tensor.empty({'%n' if self.size == DYNAMIC else ''}) : {type}"
        yielded = ["%sum", "%difference"][: len(outs)]
        return [
            *([empty] if "%empty" in outs else []),
            f"%results:{len(outs)} = linalg.generic {{indexing_maps = [{', '.join(maps)}],"
            f' iterator_types = ["parallel"]}} {operands}outs({", ".join(outs)} : {out_types}) {{',
            f"^bb0({scalars}):",
            *self.gathers(),
            f"%three = arith.constant 3 : {element}",
            f"%thrice = arith.muli %a_i, %three : {element}",
            f"%sum = arith.addi %thrice, %b_i : {element}",
            *([f"%difference = arith.subi %a_i, %b_i : {element}"] if len(outs) > 1 else []),
            f"linalg.yield {', '.join(yielded)} : {', '.join([element] * len(outs))}",
            f"}} -> ({out_types})",
        ]

    def gathers(self):
        gathered = [each for each in (self.a, self.b) if each.reading is Reading.GATHERED]
        if gathered:
            yield "%i = linalg.index 0 : index"
        for each in gathered:
            n = "n" if self.size == DYNAMIC else self.size
            index = f"{n} - 1 - i" if each.size == self.size else f"({n} - 1 - i) mod {each.size}"
            symbol, operand = ("[n]", "[%n]") if self.size == DYNAMIC else ("", "")
            yield f"{each.name}_at = affine.apply affine_map<(i){symbol} -> ({index})>(%i){operand}"
            extract = f"tensor.extract {each.name}[{each.name}_at]"
            yield f"{each.name}_i = {extract} : {self.tensor_type(each)}"


def choose_input(block, name, size):
    """An operand for a dispatch whose results have `size` elements, and its binding."""
    module, readings = block.module, [Reading.SAME]
    if "gathers" in module.features:
        readings.append(Reading.GATHERED)
    if "reversing-maps" in module.features and size != DYNAMIC:
        readings.append(Reading.REVERSED)
    reading = block.random.choice(readings)
    operand = block.tensor(size, *(module.static_sizes if reading is Reading.GATHERED else ()))
    return operand, Binding(name, operand.size, reading)


def add_dispatch(block, size, is_tied=False, result_count=1):
    module = block.module
    if is_tied:
        a, first = block.tensor(size), Binding("%a", size, Reading.TIED)
    else:
        a, first = choose_input(block, "%a", size)
    b, second = choose_input(block, "%b", size)
    executable = Executable(first, second, size, result_count, module.element)
    module.executables[executable.name] = executable
    results = [module.tensor(size) for _ in range(result_count)]
    result_types = [each.shaped for each in results]
    if is_tied:
        result_types[0] = f"{a}{a.dims}"
    workload, n, index = ("[%n]", ", %n", ", index") if size == DYNAMIC else ("", "", "")
    placed = f" {{stream.affinity = {module.affinity()}}}"
    is_placed = "devices" in module.features and block.random.random() < 0.3
    block.lines.append(
        f"{names(results)} = flow.dispatch @{executable.name}::@{executable.name}{workload}"
        f"({a}, {b}{n}){placed if is_placed and module.parts.keeps() else ''}"
        f" : ({a.shaped}, {b.shaped}{index}) -> ({', '.join(result_types)})"
    )
    operands = a, b, results[0].length
    block.steps.append(lambda state: state.bind(results, executable.compute(*state.read(operands))))
    return results


def some_size(block):
    """That of a tensor at hand, so that a dispatch seldom has to make its own inputs."""
    return block.random.choice([each.size for each in block.tensors] or block.module.sizes)


def dispatch(block):
    return add_dispatch(block, some_size(block))


def tied_dispatch(block):
    return add_dispatch(block, some_size(block), is_tied=True)


def dispatch_of_two_results(block):
    is_tied = "ties" in block.module.features and block.random.random() < 0.3
    return add_dispatch(block, some_size(block), is_tied, result_count=2)


def dispatch_into_updates(block):
    """Results that only go into one tensor, so that a plan wants to place them there."""
    target = block.static_tensor()
    size = block.random.choice(sizes_within(block, target))
    count = block.random.randint(1, 2) if "two-results" in block.module.features else 1
    for result in block.random.sample(add_dispatch(block, size, result_count=count), count):
        target = write_into(block, target, result)
    return [target]
