"""Random HIVM kernels without sync, which read only what they have written.

`@kernel` takes two arrays of `SHAPE`, two trip counts of at most `MOST_TRIPS`, and two conditions.
"""

import random
from contextlib import contextmanager
from typing import NamedTuple

SHAPE = ROWS, COLUMNS = 32, 64
MOST_TRIPS = 4
ARRAY = f"memref<{ROWS}x{COLUMNS}xf32, #hivm.address_space<gm>>"
MACRO = (
    "{hivm.tcore_type = #hivm.tcore_type<VECTOR>, hivm.pipe_in = #hivm.pipe<PIPE_MTE2>,"
    ' hivm.pipe_out = #hivm.pipe<PIPE_V>, symbol = "fetch"} "fetch"'
)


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


class Kernel:
    """With `planned`, buffers have addresses, some of which overlap. Else they are allocated."""

    def __init__(self, seed, ops=20, planned=True):
        self.random, self.planned = random.Random(seed), planned
        self.lines, self.constants, self.count, self.top, self.whiles = [], {}, 0, 0, 0
        self.wide = self.buffer(8, 32)
        self.block(ops, [self.buffer() for _ in range(self.random.randint(2, 5))], [], 0)

    def text(self, drained=False):
        """With `drained`, every op is complete before the next starts."""
        barrier = "\nhivm.hir.pipe_barrier[<PIPE_ALL>]" * drained
        body = [line + barrier * (" ins(" in line or "memref.store" in line) for line in self.lines]
        arguments = f"%x: {ARRAY}, %y: {ARRAY}, %n: index, %m: index, %p: i1, %q: i1"
        head = f"func.func @kernel({arguments}) attributes {{hacc.entry}} {{"
        return "\n".join([head, *self.constants.values(), *body, "return", "}"])

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def define(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def constant(self, value, type="index"):
        name = f"%c{value}_{type}"
        self.constants[name] = f"{name} = arith.constant {value} : {type}"
        return name

    def arith(self, op, a, b):
        return self.define(f"arith.{op} {a}, {self.constant(b)} : index")

    def op(self, name, inputs, output):
        names, types = (", ".join(each) for each in zip(*inputs, strict=True))
        self.lines.append(f"hivm.hir.{name} ins({names} : {types}) outs({output})")

    def buffer(self, rows=4, columns=8, copies=1):
        type, size = local_type(rows, columns), 4 * rows * columns
        if self.planned:
            is_astride = copies == 1 and self.top > 1024 and self.random.random() < 0.3
            start = self.top - 64 if is_astride else self.top
            self.top = start + copies * size
            addresses = [self.constant(start + i * size, "i64") for i in range(copies)]
            name = self.define(f"hivm.hir.pointer_cast({', '.join(addresses)}) : {type}")
        else:
            name = self.define(f"memref.alloc() : {type}")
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
        return Memref(
            self.define(f"memref.subview {source.name}{box} : {source.type} to {type}"), type
        )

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
        choice = f"arith.select {self.condition(indices)}, {first.name}, {second}"
        return first._replace(name=self.define(choice))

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
            value = self.define(f"memref.load {local.name}{at} : {local.type}")
            self.lines.append(f"memref.store {value}, {other.name}{at} : {other.type}")
        else:
            inputs = [self.local(pool, indices) for _ in range(2 if kind == "vadd" else 1)]
            self.op(kind, inputs, local)

    def block(self, ops, pool, indices, depth):
        while ops > 0:
            size = 1
            if depth < 3 and ops > 1 and self.random.random() < 0.3:
                size = self.random.randint(2, min(ops, 10))
                build = self.random.choice(
                    (self.branch, self.branch, self.loop, self.loop, self.repeat)
                )
                build(size, pool, indices, depth + 1)
            elif self.random.random() < 0.1:
                pool = [*pool[1:], self.buffer()]
            else:
                self.work(pool, indices)
            ops -= size

    @contextmanager
    def region(self, opening):
        self.lines.append(f"{opening} {{")
        yield
        self.lines.append("}")

    def branch(self, ops, pool, indices, depth):
        taken = self.random.randint(1, ops)
        with self.region(f"scf.if {self.condition(indices)}"):
            self.block(taken, pool, indices, depth)
        if taken < ops:
            with self.region("else"):
                self.block(ops - taken, pool, indices, depth)

    def trips(self, indices):
        return self.random.choice(("%n", "%m", "%n", self.constant(1), self.constant(3), *indices))

    def loop(self, ops, pool, indices, depth):
        index, lower = self.name(), self.constant(self.random.choice((0, 0, 1)))
        step = self.constant(self.random.choice((1, 1, 1, 2)))
        header = f"scf.for {index} = {lower} to {self.trips(indices)} step {step}"
        swapped = [pool[0]._replace(name=self.name()) for _ in range(2)]
        swaps, types = self.random.random() < 0.3, f"{pool[0].type}, {pool[0].type}"
        if swaps:
            carried = f"{swapped[0].name} = {pool[0].name}, {swapped[1].name} = {pool[1].name}"
            header = f"{self.name()}:2 = {header} iter_args({carried}) -> ({types})"
            pool = [*swapped, *pool]
        with self.region(header):
            if not self.whiles and self.random.random() < 0.4:
                pool = [*pool, *[self.buffer(copies=self.random.choice((2, 3)))] * 3]
            self.block(ops, pool, [*indices, index], depth)
            if swaps:
                self.lines.append(f"scf.yield {swapped[1].name}, {swapped[0].name} : {types}")

    def repeat(self, ops, pool, indices, depth):
        before, after, tested = self.name(), self.name(), self.random.randrange(ops)
        self.whiles += 1
        header = f"scf.while ({before} = {self.constant(0)}) : (index) -> index"
        with self.region(f"{self.name()} = {header}"):
            self.block(tested, pool, [*indices, before], depth)
            goes_on = self.define(f"arith.cmpi slt, {before}, {self.trips(indices)} : index")
            self.lines.append(f"scf.condition({goes_on}) {before} : index")
        with self.region("do"):
            self.lines.append(f"^bb0({after}: index):")
            self.block(ops - tested, pool, [*indices, after], depth)
            self.lines.append(f"scf.yield {self.arith('addi', after, 1)} : index")
        self.whiles -= 1
