"""Random HIVM kernels without sync, which read only what they have written.

`@kernel` takes two arrays of `SHAPE`, two trip counts of at most `MOST_TRIPS`, and two conditions.
Each op is kept twice: as a line of IR, and as a step that does the same in plain numpy. The steps
share one dictionary, the state, which holds each value under its name. A memref is a numpy view.
"""

import operator
import random
import re
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

SHAPE = ROWS, COLUMNS = 32, 64
MOST_TRIPS = 4
ARRAY = f"memref<{ROWS}x{COLUMNS}xf32, #hivm.address_space<gm>>"
MACRO = (
    "{hivm.tcore_type = #hivm.tcore_type<VECTOR>, hivm.pipe_in = #hivm.pipe<PIPE_MTE2>,"
    ' hivm.pipe_out = #hivm.pipe<PIPE_V>, symbol = "fetch"} "fetch"'
)
ARITH = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "minsi": min,
    "maxsi": max,
    "remui": operator.mod,
    "cmpi eq,": operator.eq,
    "cmpi ne,": operator.ne,
    "cmpi slt,": operator.lt,
    "cmpi sgt,": operator.gt,
}


def fetch(ins, outs):
    """What the kernels' `custom_macro` does."""
    outs[0][...] = ins[0]


class Memref(NamedTuple):
    name: str
    type: str

    def __str__(self):
        return f"{self.name} : {self.type}"


def local_type(rows, columns):
    return f"memref<{rows}x{columns}xf32, #hivm.address_space<ub>>"


def run(steps, state):
    for step in steps:
        step(state)


class Listing:
    """The lines and the steps. `keeps` is asked about each part, which goes if it says no."""

    def __init__(self, seed, keeps):
        self.random, self.keeps = random.Random(seed), keeps
        self.lines, self.steps, self.constants, self.count = [], [], {}, 0

    def constants_in(self, lines):
        used = set(re.findall(r"%c\w+", " ".join(lines)))
        return [
            f"{name} = arith.constant {value} : {name.partition('_')[2]}"
            for name, value in self.constants.items()
            if name in used
        ]

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def add(self, line, meaning, *operands, result=None):
        """`meaning` is called with what the `operands` name, and gives the `result`."""
        self.lines.append(f"{result} = {line}" if result else line)
        self.steps.append(lambda state: state.update({result: meaning(*map(state.get, operands))}))
        return result

    def define(self, text, meaning, *operands):
        return self.add(text, meaning, *operands, result=self.name())

    def constant(self, value, type="index"):
        name = f"%c{value}_{type}"
        self.constants[name] = value
        return name

    def arith(self, op, a, b):
        b = self.constant(b) if isinstance(b, int) else b
        return self.define(f"arith.{op} {a}, {b} : index", ARITH[op], a, b)

    def op(self, name, inputs, output, compute=np.copy):
        names, types = (", ".join(each) for each in zip(*inputs, strict=True))
        self.add(
            f"hivm.hir.{name} ins({names} : {types}) outs({output})",
            lambda out, *ins: np.copyto(out, compute(*ins)),
            *(each.name for each in (output, *inputs)),
        )

    @contextmanager
    def optional(self, is_kept=None):
        """Takes back what is added inside, unless it is to be kept."""
        is_kept = self.keeps() if is_kept is None else is_kept
        lines, steps = len(self.lines), len(self.steps)
        yield is_kept
        if not is_kept:
            del self.lines[lines:], self.steps[steps:]

    @contextmanager
    def region(self, opening):
        """Gives the list in which the region's steps gather."""
        outer, self.steps = self.steps, []
        self.lines.append(f"{opening} {{")
        yield self.steps
        self.lines.append("}")
        self.steps = outer


class Kernel(Listing):
    """With `planned`, buffers have addresses, some of which overlap. Else they are allocated."""

    def __init__(self, seed, ops=20, planned=True, keeps=lambda: True):
        super().__init__(seed, keeps)
        self.planned, self.top, self.whiles = planned, 0, 0
        self.wide = self.buffer(8, 32)
        count, first = self.random.randint(2, 5), self.buffer()
        self.block(ops, [first, *(self.buffer_or(first) for _ in range(count - 1))], [], 0)

    def text(self, drained=False):
        """With `drained`, every op is complete before the next starts."""
        barrier = "\nhivm.hir.pipe_barrier[<PIPE_ALL>]" * drained
        body = [line + barrier * (" ins(" in line or "memref.store" in line) for line in self.lines]
        arguments = f"%x: {ARRAY}, %y: {ARRAY}, %n: index, %m: index, %p: i1, %q: i1"
        head = f"func.func @kernel({arguments}) attributes {{hacc.entry}} {{"
        return "\n".join([head, *self.constants_in(body), *body, "return", "}"])

    def expected(self, x, y, n, m, p, q):
        """The two arrays, as a launch with these arguments must leave them."""
        state = {"%x": x.copy(), "%y": y.copy(), "%n": n, "%m": m, "%p": p, "%q": q}
        state |= self.constants | {"ub": np.zeros(self.top // 4, np.float32), "trip": 0}
        with np.errstate(over="ignore", invalid="ignore"):
            run(self.steps, state)
        return state["%x"], state["%y"]

    def buffer_or(self, other, copies=1):
        with self.optional() as is_kept:
            made = self.buffer(copies=copies)
        return made if is_kept else other

    def buffer(self, rows=4, columns=8, copies=1):
        type, size = local_type(rows, columns), 4 * rows * columns
        if self.planned:
            is_astride = copies == 1 and self.top > 1024 and self.random.random() < 0.3
            start = self.top - 64 if is_astride else self.top
            self.top = start + copies * size
            addresses = [self.constant(start + i * size, "i64") for i in range(copies)]

            def this_trips_copy(ub, trip):
                first = (start + trip % copies * size) // 4
                return ub[first : first + rows * columns].reshape(rows, columns)

            text = f"hivm.hir.pointer_cast({', '.join(addresses)}) : {type}"
            name = self.define(text, this_trips_copy, "ub", "trip")
        else:
            name = self.define(f"memref.alloc() : {type}", lambda: np.zeros((rows, columns), "f4"))
        if copies > 1:
            mark = f"{{hivm.multi_buffer = {copies} : i32}}"
            self.lines.append(f"annotation.mark {name} {mark} : {type}")
        made = Memref(name, type)
        self.op("load", [self.view(Memref("%x", ARRAY), 0, 0, COLUMNS, rows, columns)], made)
        return made

    def view(self, source, row, column, pitch, rows=4, columns=8):
        row, column = (self.constant(at) if isinstance(at, int) else at for at in (row, column))
        space = source.type.partition(", ")[2]
        type = f"memref<{rows}x{columns}xf32, strided<[{pitch}, 1], offset: ?>, {space}"
        box = f"[{row}, {column}] [{rows}, {columns}] [1, 1]"
        text = f"memref.subview {source.name}{box} : {source.type} to {type}"

        def part(whole, i, j):
            return whole[i : i + rows, j : j + columns]

        return Memref(self.define(text, part, source.name, row, column), type)

    def position(self, indices, step, count):
        """One of the first `count` multiples of `step`."""
        if not indices or self.random.random() < 0.3:
            return step * self.random.randrange(count)
        index = self.arith("addi", self.random.choice(indices), self.random.randrange(2))
        if count <= MOST_TRIPS + 1:
            index = self.arith("remui", index, self.random.randint(2, count))
        return self.arith("muli", index, step)

    def tile(self, indices):
        array = Memref(self.random.choice(("%x", "%y", "%y")), ARRAY)
        return self.view(array, self.position(indices, 4, 8), self.position(indices, 8, 8), COLUMNS)

    def local(self, pool, indices):
        if self.random.random() < 0.3:
            row, column = self.position(indices, 4, 2), self.position(indices, 8, 4)
            return self.view(self.wide, row, column, 32)
        first, second = self.random.choice(pool), self.random.choice(pool)
        if self.random.random() < 0.9:
            return first
        condition = self.condition(indices)
        text = f"arith.select {condition}, {first.name}, {second}"
        name = self.define(text, lambda c, a, b: a if c else b, condition, first.name, second.name)
        return first._replace(name=name)

    def condition(self, indices):
        if not indices or self.random.random() < 0.4:
            return self.random.choice(("%p", "%q"))
        index = self.random.choice(indices)
        if self.random.random() < 0.6:
            index = self.arith("remui", index, self.random.choice((2, 3)))
        return self.arith(f"cmpi {self.random.choice(('eq', 'ne', 'sgt'))},", index, 0)

    def work(self, pool, indices):
        kinds = "load", "store", "vadd", "vabs", "scalar", "macro"
        (kind,), local = self.random.choices(kinds, (5, 5, 4, 2, 1, 1)), self.local(pool, indices)
        if kind == "load":
            self.op("load", [self.tile(indices)], local)
        elif kind == "macro":
            self.op(f"custom_macro {MACRO}", [self.tile(indices)], local)
        elif kind == "store":
            self.op("store", [local], self.tile(indices))
        elif kind == "scalar":
            at, other = f"[{self.constant(1)}, {self.constant(2)}]", self.local(pool, indices)
            load = f"memref.load {local.name}{at} : {local.type}"
            value = self.define(load, lambda tile: tile[1, 2], local.name)
            store = f"memref.store {value}, {other.name}{at} : {other.type}"
            self.add(store, lambda x, tile: operator.setitem(tile, (1, 2), x), value, other.name)
        else:
            inputs = [self.local(pool, indices) for _ in range(2 if kind == "vadd" else 1)]
            self.op(kind, inputs, local, np.add if kind == "vadd" else np.abs)

    def block(self, ops, pool, indices, depth):
        while ops > 0:
            size = 1
            if depth < 3 and ops > 1 and self.random.random() < 0.3:
                size = self.random.randint(2, min(ops, 10))
                build = self.random.choice(
                    (self.branch, self.branch, self.loop, self.loop, self.repeat)
                )
                with self.optional():
                    build(size, pool, indices, depth + 1)
            elif self.random.random() < 0.1:
                pool = [*pool[1:], self.buffer_or(pool[0])]
            else:
                with self.optional():
                    self.work(pool, indices)
            ops -= size

    def branch(self, ops, pool, indices, depth):
        taken, otherwise = self.random.randint(1, ops), []
        condition = self.condition(indices)
        with self.region(f"scf.if {condition}") as then:
            self.block(taken, pool, indices, depth)
        if taken < ops:
            with self.region("else") as otherwise:
                self.block(ops - taken, pool, indices, depth)
        self.steps.append(lambda state: run(then if state[condition] else otherwise, state))

    def trips(self, indices):
        return self.random.choice(("%n", "%m", "%n", self.constant(1), self.constant(3), *indices))

    def loop(self, ops, pool, indices, depth):
        index, lower = self.name(), self.constant(self.random.choice((0, 0, 1)))
        step, upper = self.constant(self.random.choice((1, 1, 1, 2))), self.trips(indices)
        header = f"scf.for {index} = {lower} to {upper} step {step}"
        initial, swapped = pool[:2], [pool[0]._replace(name=self.name()) for _ in range(2)]
        swaps, types = self.random.random() < 0.3, f"{pool[0].type}, {pool[0].type}"
        if swaps:
            carried = f"{swapped[0].name} = {pool[0].name}, {swapped[1].name} = {pool[1].name}"
            header = f"{self.name()}:2 = {header} iter_args({carried}) -> ({types})"
            pool = [*swapped, *pool]
        with self.region(header) as body:
            if not self.whiles and self.random.random() < 0.4:
                pool = [*pool, *[self.buffer_or(pool[0], self.random.choice((2, 3)))] * 3]
            self.block(ops, pool, [*indices, index], depth)
            if swaps:
                self.lines.append(f"scf.yield {swapped[1].name}, {swapped[0].name} : {types}")

        def run_loop(state):
            values, outer_trip = range(state[lower], state[upper], state[step]), state["trip"]
            for trip, value in enumerate(values):
                # A multi-buffer turns with the trips of the whole nest, counted in row-major order.
                state[index], state["trip"] = value, outer_trip * len(values) + trip
                for place, each in enumerate(swapped):
                    state[each.name] = state[initial[(place + trip) % 2].name]
                run(body, state)
            state["trip"] = outer_trip

        self.steps.append(run_loop)

    def repeat(self, ops, pool, indices, depth):
        before, after, tested = self.name(), self.name(), self.random.randrange(ops)
        self.whiles += 1
        header = f"scf.while ({before} = {self.constant(0)}) : (index) -> index"
        with self.region(f"{self.name()} = {header}") as head:
            self.block(tested, pool, [*indices, before], depth)
            limit = self.trips(indices)
            self.lines.append(
                f"{(goes_on := self.name())} = arith.cmpi slt, {before}, {limit} : index"
            )
            self.lines.append(f"scf.condition({goes_on}) {before} : index")
        with self.region("do") as body:
            self.lines.append(f"^bb0({after}: index):")
            self.block(ops - tested, pool, [*indices, after], depth)
            self.lines.append(f"scf.yield {self.arith('addi', after, 1)} : index")
        self.whiles -= 1

        def run_loop(state):
            for trip in range(state[limit] + 1):
                state[before] = state[after] = trip
                run(head + body if trip < state[limit] else head, state)

        self.steps.append(run_loop)
