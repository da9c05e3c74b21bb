"""A dispatch, put together from loads, loop nests and stores.

An index is text such as `i * 2 + p`, which means the same in an affine map and in Python.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from random_programs.networks.tensors import Dynamic, Tensor, is_static, listed, settled

EXT = "iree_tensor_ext.dispatch"


class Read(NamedTuple):
    """By an indexing map."""

    tensor: Tensor
    indices: list[str]


class Extract(Read):
    """By `tensor.extract`."""


class Window(Read):
    """Only gives loops their sizes, as a pool's window does."""


class Position(NamedTuple):
    """The index of a loop."""

    loop: str


class Body:
    def __init__(self, block):
        self.block, self.network = block, block.network
        self.lines, self.operands, self.results = [], [], []
        self.inputs, self.outputs = [], []
        """The arguments of its function."""

    def bind(self, tensor, access):
        """The name and type by which loads and stores take a new binding."""
        name = self.network.name()
        type = f"!{EXT}.tensor<{access}:{tensor.type}>"
        if access == "writeonly":
            self.outputs.append(f"{name}: {type}")
        else:
            # A result is tied to the first operand of its name.
            at = 0 if access == "readwrite" else len(self.inputs)
            self.inputs.insert(at, f"{name}: {type}")
            self.operands.insert(at, tensor)
        if tensor.dims:
            self.lines.append(f"{name}s = flow.dispatch.tie_shape {name} : {type}{tensor.dims}")
        return name + "s" * bool(tensor.dims), type + tensor.dims

    def load(self, tensor, starts=None, sizes=None, binding=None, shape=None):
        """`shape` may lack axes of the box that have one element."""
        starts, sizes = starts or [0] * len(tensor.shape), sizes or tensor.shape
        name, type = binding or self.bind(tensor, "readonly")

        def part(values, whole):
            return whole[_box(starts, sizes, values)].reshape(settled(shape or sizes, values))

        loaded = self.block.define(shape or sizes, tensor.element, part, tensor)
        box = _box_text(starts, sizes)
        self.lines.append(f"{loaded} = {EXT}.tensor.load {name}, {box} : {type} -> {loaded.type}")
        return loaded

    def store(self, value, into=None, starts=None, sizes=None, binding=None):
        """The result is new, or else is tied to `into`."""
        starts, sizes = starts or [0] * len(value.shape), sizes or value.shape

        def written(values, part, whole):
            whole = whole.copy()
            whole[_box(starts, sizes, values)] = part.reshape(settled(sizes, values))
            return whole

        target = into or value
        result = self.block.define(target.shape, target.element, written, value, target)
        name, type = binding or self.bind(target, "readwrite" if into else "writeonly")
        box = _box_text(starts, sizes)
        self.lines.append(f"{EXT}.tensor.store {value}, {name}, {box} : {value.type} -> {type}")
        self.results.append((result, f"{into}{into.dims}" if into else result.shaped))
        return result

    def weights(self, shape, element):
        """An inline constant, or an argument."""
        if not is_static(*shape) or np.prod(shape) > 400 or self.block.chance(0.6):
            return self.load(self.network.argument(shape, element))
        array = self.network.array(shape, element)
        constant = self.block.define(shape, element, lambda _: array)
        self.lines.append(f"{constant} = arith.constant dense<{array.tolist()}> : {constant.type}")
        return constant

    def empty(self, shape, element):
        empty = self.block.define(shape, element, lambda _: 0)
        self.lines.append(f"{empty} = tensor.empty({empty.dynamic}) : {empty.type}")
        return empty

    def filled(self, shape, element, number=0):
        empty = self.empty(shape, element)
        full = self.block.define(shape, element, lambda _: number)
        self.lines += [
            f"{full}n = arith.constant {number} : {element}",
            f"{full} = linalg.fill ins({full}n : {element}) outs({empty} : {empty.type})"
            f" -> {full.type}",
        ]
        return full

    def nest(self, loops, terms, out, element, fold="addi", init=None, named=None, count=1):
        """Gives `count` results, whose axes are the loops in `out`. `loops` has their sizes.

        If those are all the loops, it computes `3 * (3 * a + b) + c` of its terms, plus 1 for each
        further result. Otherwise it folds their product. `named` is an op that means the same.
        """
        shape, is_folded = [loops[each] for each in out], len(out) < len(loops)
        init = init or (self.filled if is_folded else self.empty)(shape, element)
        used = [each for each in terms if not isinstance(each, Window)]

        def meaning(values):
            sizes = settled(loops.values(), values)
            grid = dict(zip(loops, np.indices(sizes, sparse=True), strict=True))
            arrays = [
                np.array(_elements(e, grid, values), ndmin=1).astype(init.dtype) for e in used
            ]
            combined = reduce(np.multiply if is_folded else lambda a, b: 3 * a + b, arrays)
            order = [[*loops].index(each) for each in out]
            combined = np.moveaxis(np.broadcast_to(combined, sizes), order, range(len(out)))
            if not is_folded:
                return combined
            how, rest = np.add if fold == "addi" else np.maximum, range(len(out), len(loops))
            least = 0 if fold == "addi" else np.iinfo(init.dtype).min
            return how(values[init], how.reduce(combined, tuple(rest), initial=least))

        results = [self.block.define(shape, element, meaning)]
        while len(results) < count:
            results.append(self.block.define(shape, element, lambda _, a: a + 1, results[-1]))
        reads = [each for each in terms if type(each) in (Read, Window)]
        ins = f"ins({_typed([each.tensor for each in reads])}) " if reads else ""
        operands, types = f"{ins}outs({_typed([init] * count)})", listed([init.type] * count)
        if named:
            self.lines.append(f"{results[0]} = {named} {operands} -> {types}")
            return results
        indices = [*[each.indices for each in reads], *[out] * count]
        maps = listed(f"affine_map<({listed(loops)}) -> ({listed(each)})>" for each in indices)
        kinds = listed('"parallel"' if each in out else '"reduction"' for each in loops)
        self.lines += [
            f"{listed(results)} = linalg.generic"
            f" {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} {operands} {{",
            *_scalar_body(loops, terms, element, is_folded and fold, count),
            f"}} -> ({types})",
        ]
        return results

    def each(self, source, element, lines, meaning):
        """Applies `lines`, which make `%y` of `%x`, to each element."""
        init, rank = self.empty(source.shape, element), len(source.shape)
        result = self.block.define(source.shape, element, lambda _, a: meaning(a), source)
        same = "affine_map<({0}) -> ({0})>".format(listed("ijkl"[:rank]))
        kinds = listed(['"parallel"'] * rank)
        self.lines += [
            f"{result} = linalg.generic {{indexing_maps = [{same}, {same}], iterator_types ="
            f" [{kinds}]}} ins({_typed([source])}) outs({_typed([init])}) {{",
            f"^bb0(%x: {source.element}, %old: {element}):",
            *lines,
            f"linalg.yield %y : {element}",
            f"}} -> {result.type}",
        ]
        return result

    def dispatch(self):
        """Adds the executable and the host's op, and gives the results."""
        name, sizes = self.network.name("@layer"), Dynamic.used_in(self.lines)
        numbers = [f"{each}_passed: index" for each in sizes]
        workload = listed(f"{each}_passed" for each in sizes)
        self.network.executables += [
            f"flow.executable private {name} {{",
            f"flow.executable.export public {name} workgroups({listed(numbers)})"
            " -> (index, index, index) {",
            f"%x, %y, %z = {EXT}.workgroup_count_from_slice({workload})",
            "flow.return %x, %y, %z : index, index, index",
            "}",
            "builtin.module {",
            f"func.func {name}({listed([*self.inputs, *numbers, *self.outputs])}) {{",
            *[
                f"{n} = {EXT}.workload.ordinal {n}_passed, {at} : index"
                for at, n in enumerate(sizes)
            ],
            *self.lines,
            "return",
            *"}}}",
        ]
        results, types = zip(*self.results, strict=True)
        taken = [*[each.shaped for each in self.operands], *["index"] * len(sizes)]
        self.block.lines.append(
            f"{listed(results)} = flow.dispatch {name}::{name}{f'[{listed(sizes)}]' * bool(sizes)}"
            f"({listed([*self.operands, *sizes])}) : ({listed(taken)}) -> ({listed(types)})"
        )
        return list(results)


def _typed(tensors):
    return f"{listed(tensors)} : {listed(each.type for each in tensors)}"


def _box(starts, sizes, values):
    pairs = zip(settled(starts, values), settled(sizes, values), strict=True)
    return tuple(slice(start, start + size) for start, size in pairs)


def _box_text(starts, sizes):
    return f"offsets = [{listed(starts)}], sizes = [{listed(sizes)}], strides = {[1] * len(sizes)}"


def _elements(term, grid, values):
    if isinstance(term, Position):
        return grid[term.loop]
    indices = [eval(each.replace("floordiv", "//"), {}, grid) for each in term.indices]
    return values[term.tensor][tuple(indices)]


def _scalar_body(loops, terms, element, fold, count):
    arguments, lines, total = [], [], None
    if any(isinstance(each, Position | Extract) for each in terms):
        lines += [f"%{loop} = linalg.index {at} : index" for at, loop in enumerate(loops)]
    for at, term in enumerate(terms):
        name, type = f"%in{at}", "index" if isinstance(term, Position) else term.tensor.element
        if isinstance(term, Position):
            name = f"%{term.loop}"
        elif isinstance(term, Extract):
            lines += _extracting(name, term, loops)
        else:
            arguments.append(f"{name}: {type}")
        if isinstance(term, Window):
            continue
        if type != element:
            lines.append(f"%cast{at} = arith.{_cast(type, element)} {name} : {type} to {element}")
            name = f"%cast{at}"
        if total and fold:
            lines.append(f"%total{at} = arith.muli {total}, {name} : {element}")
        elif total:
            lines.append(f"%thrice{at} = arith.muli {total}, %three : {element}")
            lines.append(f"%total{at} = arith.addi %thrice{at}, {name} : {element}")
        total = f"%total{at}" if total else name
    if fold:
        lines.append(f"%folded = arith.{fold} %old0, {total} : {element}")
    yielded = ["%folded" if fold else total]
    for at in range(1, count):
        lines.append(f"%next{at} = arith.addi {yielded[-1]}, %one : {element}")
        yielded.append(f"%next{at}")
    return [
        f"^bb0({listed([*arguments, *[f'%old{at}: {element}' for at in range(count)]])}):",
        f"%one = arith.constant 1 : {element}",
        f"%three = arith.constant 3 : {element}",
        *lines,
        f"linalg.yield {listed(yielded)} : {listed([element] * count)}",
    ]


def _extracting(name, term, loops):
    places = []
    for axis, index in enumerate(term.indices):
        places.append(f"%{index}" if index in loops else f"{name}_{axis}")
        if index not in loops:
            all_loops = listed(f"%{each}" for each in loops)
            map = f"affine_map<({listed(loops)}) -> ({index})>"
            yield f"{places[-1]} = affine.apply {map}({all_loops})"
    yield f"{name} = tensor.extract {term.tensor}[{listed(places)}] : {term.tensor.type}"


def _cast(source, target):
    if source == "index":
        return "index_cast"
    return "extsi" if int(source[1:]) < int(target[1:]) else "trunci"
