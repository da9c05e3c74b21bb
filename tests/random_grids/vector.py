"""Vector kernels with masked tails, grid-stride loops, accumulators and scalar loads.

`%x` and `%y` hold `%n` numbers. All blocks read `%x`, and each owns every `%blocks`th tile of `%y`.
`%z` has `OWN_TILES` whole tiles for each block, after one that all of them update atomically.
"""

import operator

import numpy as np
from random_kernels import Memref

from random_grids.launched import GM, POINTER, Launched

OWN_TILES = 4
BINARY = {"vadd": np.add, "vsub": np.subtract, "vmax": np.maximum, "vmin": np.minimum}


class VectorKernel(Launched):
    """A `pool` holds the buffers that can be read. Those that a loop carries are never written."""

    def __init__(self, seed, omitted=frozenset()):
        super().__init__(seed, omitted)
        self.size, self.carried = self.random.choice((16, 64, 256, 2048, 4096)), set()
        tiles, tail = self.random.randint(1, 5 * self.blocks), self.random.choice((0, 3, 8))
        n, own = tiles * self.size - tail, (1 + OWN_TILES * self.blocks) * self.size
        self.inputs = [self.array(n), self.array(n), self.array(own), n, self.random.randrange(6)]
        self.own_starts = [self.arith("muli", "%pid", self.size)]
        pool = [self.filled(self.new(), self.real(1))]
        self.block(self.random.randint(0, 4), pool, 1)
        first, stride = self.own_starts[0], self.arith("muli", "%blocks", self.size)
        for _ in range(self.random.choice((1, 1, 2))):
            self.nest(self.random.choice((4, 8, 14)), pool, 1, ("%n", first, stride))
            self.block(self.random.randint(0, 3), pool, 3)
        self.op("store", [pool[-1]], self.own_tile())

    def text(self):
        return self.function("kernel", "AIV", self.lines)

    def new(self):
        return self.alloc(self.size, "ub", self.size)

    def target(self, pool):
        """A new buffer, which joins the pool, or one from before that is overwritten."""
        old = self.random.choice(pool)
        if self.chance(0.35) and old not in self.carried:
            return old
        pool.append(new := self.new())
        if self.chance(0.1) and self.indices:
            self.lines.append(
                f"annotation.mark {new.name} {{hivm.multi_buffer = 2 : i32}} : {new.type}"
            )
        return new

    def source(self, pool):
        return self.random.choice(pool[-2:] if self.chance(0.6) else pool)

    def filled(self, buffer, value):
        self.op("vbrc", [Memref(value, "f32")], buffer)
        return buffer

    def tile(self, array, start):
        type = f"memref<{self.size}xf32, strided<[1], offset: ?>, {GM}>"
        box = f"offset: [{start}], sizes: [{self.size}], strides: [1]"
        text = f"memref.reinterpret_cast {array} to {box} : {POINTER} to {type}"
        return Memref(self.define(text, lambda a, at: a[at : at + self.size], array, start), type)

    def own_tile(self):
        turn = self.arith("remui", self.index(), self.random.choice((1, 2, OWN_TILES)))
        number = self.arith("addi", self.arith("muli", "%pid", OWN_TILES), turn)
        return self.tile("%z", self.arith("muli", self.arith("addi", number, 1), self.size))

    def length_from(self, start):
        end = self.arith(
            "minsi", self.arith("addi", start, self.size), self.arith("maxsi", start, "%n")
        )
        return self.arith("subi", end, start)

    def prefix(self, whole, length):
        layout = "strided<[1], offset: ?>" if "offset" in whole.type else "strided<[1]>"
        type = f"memref<?xf32, {layout}, {whole.type.rpartition(', ')[2]}"
        text = f"memref.subview {whole.name}[0] [{length}] [1] : {whole.type} to {type}"
        return Memref(self.define(text, lambda a, n: a[:n], whole.name, length), type)

    def masked_load(self, pool):
        array, start = self.random.choice(("%x", "%x", "%y")), self.own_starts[-1]
        if array == "%x" and self.chance(0.3):
            start = self.arith("muli", self.arith("remui", self.index(), 3), self.size)
        length, old = self.length_from(start), list(pool)
        buffer, padding = self.target(pool), self.real(self.random.randrange(3))
        if buffer not in old or self.chance(0.6):  # Otherwise the tail keeps what it held.
            is_short = self.arith("cmpi slt,", length, self.size)
            with self.branch(is_short, " {hivm.unlikely_condition}"):
                self.filled(buffer, padding)
        self.op("load", [self.prefix(self.tile(array, start), length)], self.prefix(buffer, length))

    def masked_store(self, pool):
        length = self.length_from(start := self.own_starts[-1])
        place = self.prefix(self.tile("%y", start), length)
        self.op("store", [self.prefix(self.source(pool), length)], place)

    def load(self, pool):
        self.op("load", [self.own_tile()], self.target(pool))

    def store(self, pool):
        self.op("store", [self.source(pool)], self.own_tile())

    def atomic(self, pool):
        place = self.tile("%z", self.constant(0))
        text = f"hivm.hir.store ins({(source := self.source(pool))}) outs({place}) atomic = <max>"
        self.add(text, lambda a, b: np.maximum(a, b, out=b), source.name, place.name)

    def compute(self, pool):
        name, inputs = self.random.choice([*BINARY]), [self.source(pool), self.source(pool)]
        self.op(name, inputs, self.target(pool), BINARY[name])

    def scalar(self, pool):
        place = self.own_tile() if self.chance(0.4) else self.source(pool)
        text = f"memref.load {place.name}[{self.constant(1)}] : {place.type}"
        return self.define(text, lambda tile: tile[1], place.name)

    def use_scalar(self, pool):
        value, source = self.scalar(pool), self.source(pool)
        if self.chance(0.3):
            self.filled(self.target(pool), value)
        elif self.chance(0.7) or source in self.carried:
            self.op("vadd", [source, Memref(value, "f32")], self.target(pool), np.add)
        else:
            text = f"memref.store {value}, {source.name}[{self.constant(2)}] : {source.type}"
            self.add(text, lambda x, tile: operator.setitem(tile, 2, x), value, source.name)

    def block(self, ops, pool, depth):
        work = {
            self.masked_load: 5, self.masked_store: 4, self.compute: 7, self.use_scalar: 2,
            self.load: 1, self.store: 2, self.atomic: 0.5,
        }  # fmt: skip
        while ops > 0:
            size, before = 1, list(pool)
            with self.optional() as is_kept:
                if depth < 3 and ops > 1 and self.chance(0.2):
                    size = self.random.randint(2, ops)
                    self.random.choice((self.choice, self.nest, self.nest))(size, pool, depth + 1)
                else:
                    self.random.choices([*work], [*work.values()])[0](pool)
            # What is left out has a stand-in, so that the same random numbers are drawn.
            pool[:] = pool if is_kept else before + before[:1] * (len(pool) - len(before))
            ops -= size

    def choice(self, ops, pool, depth):
        condition, taken = self.condition(), self.random.randint(1, ops)
        if self.chance(0.3):
            value, zero = self.scalar(pool), self.real(0)
            condition = self.define(
                f"arith.cmpf ogt, {value}, {zero} : f32", lambda x: x > 0, value
            )
        with self.branch(
            condition, " {hivm.unlikely_condition}" * (taken == ops and self.chance(0.5))
        ):
            self.block(taken, list(pool), depth)
        if taken < ops:
            with self.otherwise(condition):
                self.block(ops - taken, list(pool), depth)

    def nest(self, ops, pool, depth, grid_stride=()):
        """A loop, which may carry an accumulator, and use a buffer that was made just for it."""
        bounds, inner = grid_stride or [self.few_trips()], list(pool)
        scratch = [self.new()] if self.chance(0.4) else []
        if self.chance(0.4):
            total, result = self.filled(self.new(), self.real(0)), self.name()
            carried = total._replace(name=self.name())
            header = f"{result} = {{}} iter_args({carried.name} = {total.name}) -> ({total.type})"
            self.hand_on(total.name, carried.name, result)
            pool.append(total._replace(name=result))
            self.carried |= {carried, pool[-1]}
            inner.insert(0, carried)
            loop = self.loop(*bounds, header=header)
        else:
            carried, loop = None, self.loop(*bounds) if grid_stride else self.any_loop(*bounds)
        with loop as index:
            self.own_starts.append(index if grid_stride else self.own_starts[-1])
            for buffer in scratch:
                self.op("load", [self.own_tile()], buffer)
            self.block(ops, inner := inner + scratch, depth)
            if carried:
                self.op("vadd", [carried, self.source(inner)], total := self.new(), np.add)
                self.lines.append(f"scf.yield {total}")
                self.hand_on(total.name, carried.name, result)
            self.own_starts.pop()

    def hand_on(self, value, *names):
        self.steps.append(lambda state: state.update(dict.fromkeys(names, state[value])))
