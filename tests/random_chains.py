"""Random kernels in which each op makes a new value, and loops and branches hand values on.

One kernel can be written on tensors, or on memrefs with an allocation for each value. As in
`random_kernels`, each op is also kept as a step of plain numpy. `@kernel` takes two arrays of
`length` elements, two trip counts and two conditions.
"""

import random
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from pyrepro_opt import load

UNARY = {"vabs": np.abs, "vrelu": lambda x: np.maximum(x, 0)}
BINARY = {"vadd": np.add, "vsub": np.subtract, "vmax": np.maximum, "vmin": np.minimum}
DTYPES = {"f32": np.float32, "f16": np.float16}
GM, UB = (f"#hivm.address_space<{space}>" for space in ("gm", "ub"))


class Tile(NamedTuple):
    name: str
    size: int
    element: str = "f32"


def run(steps, state):
    for step in steps:
        step(state)


class Chain:
    """Tiles have 2, 4 or 6 times `unit` elements. With `overwrites`, an op's output may be a value
    that exists, which on memrefs changes that for all its names."""

    def __init__(
        self, seed, ops=16, unit=8, tensors=False, overwrites=False, marks=False, nests=True
    ):
        self.random, self.unit, self.length = random.Random(seed), unit, 64 * unit
        self.tensors, self.overwrites, self.marks = tensors, overwrites, marks
        self.lines, self.steps, self.count, self.depth = [], [], 0, 0
        self.deepest = 3 if nests else 0
        pool = [self.load(self.random.choice((2, 4, 4, 6)) * unit) for _ in range(2)]
        self.block(ops, pool)
        for tile in pool[-2:]:
            self.store(tile)

    def text(self):
        array = f"memref<{self.length}xf32, {GM}>"
        arguments = f"%x: {array}, %y: {array}, %n: index, %m: index, %p: i1, %q: i1"
        kind = "hacc.entry, hacc.function_kind = #hacc.function_kind<DEVICE>"
        numbers = {"c0": 0, "c1": 1, "c2": 2, "unit": self.unit}
        constants = [f"%{name} = arith.constant {n} : index" for name, n in numbers.items()]
        head = f"func.func @kernel({arguments}) attributes {{{kind}}} {{"
        return "\n".join([head, *constants, *self.lines, "return", "}"])

    def expected(self, x, y, n, m, p, q):
        """What a launch leaves in `y`."""
        state = {"%x": x, "%y": y.copy(), "%n": n, "%m": m, "%p": p, "%q": q, "%c2": 2}
        with np.errstate(over="ignore", invalid="ignore"):
            run(self.steps, state)
        return state["%y"]

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def type(self, tile):
        shape = f"{tile.size}x{tile.element}"
        return f"tensor<{shape}>" if self.tensors else f"memref<{shape}, {UB}>"

    def typed(self, *tiles):
        return f"{', '.join(each.name for each in tiles)} : {self.types(tiles)}"

    def types(self, tiles):
        return ", ".join(map(self.type, tiles))

    def fresh(self, size, element="f32"):
        tile = Tile(self.name(), size, element)
        maker = "tensor.empty" if self.tensors else "memref.alloc"
        self.lines.append(f"{tile.name} = {maker}() : {self.type(tile)}")
        self.steps.append(lambda state: state.update({tile.name: np.zeros(size, DTYPES[element])}))
        return tile

    def op(self, name, ins, out, compute, tail=""):
        """`compute` takes the state, and gives what the op writes."""
        line = f"hivm.hir.{name} ins({ins}) outs({self.typed(out)}) {tail}"
        if not self.tensors:
            self.lines.append(line)
            self.steps.append(lambda state: np.copyto(state[out.name], compute(state)))
            return out
        made = out._replace(name=self.name())
        self.lines.append(f"{made.name} = {line} -> {self.type(out)}")
        dtype = DTYPES[out.element]
        self.steps.append(lambda state: state.update({made.name: compute(state).astype(dtype)}))
        return made

    def window(self, array, size):
        """A part of an argument, as an operand and as a slice."""
        name, start = self.name(), self.unit * self.random.randrange(58)
        type = f"memref<{size}xf32, strided<[1], offset: {start}>, {GM}>"
        whole = f"memref<{self.length}xf32, {GM}>"
        self.lines.append(
            f"{name} = memref.subview {array}[{start}] [{size}] [1] : {whole} to {type}"
        )
        return f"{name} : {type}", slice(start, start + size)

    def load(self, size, pool=()):
        source, part = self.window("%x", size)
        out = self.output(size, pool)
        if self.marks and self.depth and out not in pool and self.random.random() < 0.5:
            mark = f"{{hivm.multi_buffer = {self.random.randint(2, 4)} : i32}}"
            self.lines.append(f"annotation.mark {out.name} {mark} : {self.type(out)}")
        return self.op("load", source, out, lambda state: state["%x"][part])

    def store(self, tile):
        target, part = self.window("%y", tile.size)
        self.lines.append(f"hivm.hir.store ins({self.typed(tile)}) outs({target}) atomic = <add>")
        self.steps.append(lambda s: np.add(s["%y"][part], s[tile.name], out=s["%y"][part]))

    def pick(self, pool, size=None):
        """Recent values are the likeliest, so that older ones die."""
        fitting = [each for each in pool if size in (None, each.size)]
        if not fitting:
            return self.load(size)
        return fitting[-1 - min(int(self.random.expovariate(0.6)), len(fitting) - 1)]

    def output(self, size, pool):
        if pool and self.overwrites and self.random.random() < 0.25:
            return self.pick(pool, size)
        return self.fresh(size)

    def work(self, pool):
        kinds = "load", "store", "unary", "binary", "flip", "cast", "tiled", "part"
        (kind,) = self.random.choices(kinds, (3, 2, 3, 6, 1, 1, 1, 2 * self.tensors))
        a = self.pick(pool)
        b, size = self.pick(pool, a.size), a.size
        if kind == "store":
            return self.store(a)
        if kind == "load":
            made = self.load(self.random.choice((size, size, 2 * self.unit, 4 * self.unit)), pool)
        elif kind == "flip":
            flip = lambda state: state[a.name][::-1]  # noqa: E731
            made = self.op("vflip", self.typed(a), self.fresh(size), flip, "flip_axis = 0")
        elif kind == "cast":
            made = self.apply("vcast", [a], self.fresh(size, "f16"), np.float16)
            made = self.apply("vcast", [made], self.fresh(size), np.float32)
        elif kind == "tiled":
            made = self.tiled(a, self.output(size, pool) if self.tensors else self.fresh(size))
        elif kind == "part":
            made = self.update(a, b, self.offset(a), self.offset(b))
        else:
            table = UNARY if kind == "unary" else BINARY
            name, inputs = self.random.choice([*table]), [a] if kind == "unary" else [a, b]
            made = self.apply(name, inputs, self.output(size, pool), table[name])
        return pool.append(made)

    def apply(self, name, inputs, out, compute):
        return self.op(
            name, self.typed(*inputs), out, lambda s: compute(*[s[each.name] for each in inputs])
        )

    def offset(self, tile):
        name, start = self.name(), self.unit * self.random.randrange(tile.size // self.unit)
        self.lines.append(f"{name} = arith.constant {start} : index")
        self.steps.append(lambda state: state.update({name: start}))
        return name

    def update(self, source, target, start, place):
        """Puts the magnitudes of one unit of `source` in `target`."""
        unit, parts = self.unit, []
        for whole, at in (source, start), (target, place):
            parts.append(part := Tile(self.name(), unit))
            maker = "tensor.extract_slice" if self.tensors else "memref.subview"
            type = self.type(part).replace(", ", ", strided<[1], offset: ?>, ")
            box = f"{whole.name}[{at}] [{unit}] [1] : {self.type(whole)} to {type}"
            self.lines.append(f"{part.name} = {maker} {box}")
            self.steps.append(
                lambda s, p=part, w=whole, at=at: s.update({p.name: s[w.name][s[at] :][:unit]})
            )
        if not self.tensors:
            self.apply("vabs", parts[:1], parts[1], np.abs)
            self.lines[-1] = self.lines[-1].replace(self.type(part), type)
            return target
        out = self.random.choice((parts[1], parts[1], parts[0], None)) or self.fresh(unit)
        piece, made = self.apply("vabs", parts[:1], out, np.abs), target._replace(name=self.name())
        box = f"{target.name}[{place}] [{unit}] [1] : {self.type(piece)} into {self.type(target)}"
        self.lines.append(f"{made.name} = tensor.insert_slice {piece.name} into {box}")

        def insert(state):
            state[made.name] = state[target.name].copy()
            state[made.name][state[place] :][:unit] = state[piece.name]

        self.steps.append(insert)
        return made

    @contextmanager
    def region(self, opening):
        """Gives the list in which the region's steps gather."""
        outer, self.steps = self.steps, []
        self.lines.append(f"{opening} {{")
        self.depth += 1
        yield self.steps
        self.depth -= 1
        self.lines.append("}")
        self.steps = outer

    def like(self, tiles):
        return [each._replace(name=self.name()) for each in tiles]

    def tiled(self, source, target):
        """A loop that fills `target` unit by unit."""
        index, end = self.name(), self.name()
        self.lines.append(f"{end} = arith.constant {source.size} : index")
        header = f"scf.for {index} = %c0 to {end} step %unit"
        inner, result = self.like([target] * 2) if self.tensors else [target] * 2
        if self.tensors:
            carried = f"iter_args({inner.name} = {target.name}) -> {self.type(target)}"
            header = f"{result.name} = {header} {carried}"
        with self.region(header) as body:
            last = self.update(source, inner, index, index)
            self.lines += [f"scf.yield {self.typed(last)}"] * self.tensors

        def run_loop(state):
            hand(state, [target], [inner])
            for state[index] in range(0, source.size, self.unit):
                run(body, state)
                hand(state, [last], [inner])
            hand(state, [inner], [result])

        self.steps.append(run_loop)
        return result

    def block(self, ops, pool):
        while ops > 0:
            size = 1
            if self.depth < self.deepest and ops > 1 and self.random.random() < 0.3:
                size = self.random.randint(2, min(ops, 8))
                build = self.random.choice((self.branch, self.loop, self.loop, self.repeat))
                handed = [self.pick(pool) for _ in range(self.random.choice((1, 1, 2, 3)))]
                pool += build(size - 1, pool, handed, self.like(handed))
            else:
                self.work(pool)
            ops -= size

    def body(self, ops, pool, like):
        """Gives a value for each of `like`."""
        pool = list(pool)
        self.block(ops, pool)
        return [self.pick(pool, each.size) for each in like]

    def branch(self, ops, pool, like, results):
        condition, sides = self.random.choice(("%p", "%q")), []
        header = f"{names(results)} = scf.if {condition} -> ({self.types(like)})"
        taken = self.random.randint(0, ops)
        for opening, size in (header, taken), ("else", ops - taken):
            with self.region(opening) as steps:
                yielded = self.body(size, pool, like)
                self.lines.append(f"scf.yield {self.typed(*yielded)}")
            sides.append((steps, yielded))

        def run_branch(state):
            steps, yielded = sides[not state[condition]]
            run(steps, state)
            hand(state, yielded, results)

        self.steps.append(run_branch)
        return results

    def loop(self, ops, pool, inits, results):
        trips, carried = self.random.choice(("%n", "%m", "%c2")), self.like(inits)
        header = f"{names(results)} = scf.for {self.name()} = %c0 to {trips} step %c1"
        pairs = ", ".join(f"{a.name} = {b.name}" for a, b in zip(carried, inits, strict=True))
        with self.region(f"{header} iter_args({pairs}) -> ({self.types(inits)})") as body:
            yielded = self.body(ops, [*pool, *carried], inits)
            self.lines.append(f"scf.yield {self.typed(*yielded)}")

        def run_loop(state):
            hand(state, inits, carried)
            for _ in range(state[trips]):
                run(body, state)
                hand(state, yielded, carried)
            hand(state, carried, results)

        self.steps.append(run_loop)
        return results

    def repeat(self, ops, pool, inits, results):
        trips, tested = self.random.choice(("%n", "%m")), self.random.randint(0, ops // 2)
        before, after, types = self.like(inits), self.like(inits), self.types(inits)
        i, j, k, goes_on, last = (self.name() for _ in range(5))
        pairs = ", ".join(f"{a.name} = {b.name}" for a, b in zip(before, inits, strict=True))
        signature = f"(index, {types}) -> (index, {types})"
        header = f"{last}, {names(results)} = scf.while ({i} = %c0, {pairs}) : {signature}"
        with self.region(header) as head:
            passed = self.body(tested, [*pool, *before], inits) if tested else before
            self.lines.append(f"{goes_on} = arith.cmpi slt, {i}, {trips} : index")
            self.lines.append(f"scf.condition({goes_on}) {i}, {names(passed)} : index, {types}")
        with self.region("do") as body:
            self.lines.append(f"^bb0({j}: index, {', '.join(map(self.typed, after))}):")
            yielded = self.body(ops - tested, [*pool, *after], inits)
            self.lines.append(f"{k} = arith.addi {j}, %c1 : index")
            self.lines.append(f"scf.yield {k}, {names(yielded)} : index, {types}")

        def run_loop(state):
            hand(state, inits, before)
            run(head, state)
            for _ in range(state[trips]):
                hand(state, passed, after)
                run(body, state)
                hand(state, yielded, before)
                run(head, state)
            hand(state, passed, results)

        self.steps.append(run_loop)
        return results


def names(tiles):
    return ", ".join(each.name for each in tiles)


def hand(state, sources, targets):
    state.update({a.name: state[b.name] for a, b in zip(targets, sources, strict=True)})


def check(kernel, document):
    """Holds a version of the kernel to numpy, under the adversarial schedule."""
    x = np.random.default_rng(0).integers(-9, 9, kernel.length).astype(np.float32)
    program = load(document, schedule="adversarial")
    for launch in (0, 2, 0, 1), (3, 1, 1, 0), (2, 3, 1, 1):
        arrays = program.call("kernel", x.copy(), -x, *launch).arguments
        np.testing.assert_array_equal([arrays[0], arrays[1]], [x, kernel.expected(x, -x, *launch)])
