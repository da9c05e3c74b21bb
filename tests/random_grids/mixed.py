"""Mixed kernels, whose cube and vector cores hand tiles to each other through the workspace.

The order of the text says what they compute. Each core adds up the tiles that it is handed, and
stores the sum at the end. The cube multiplies by a permutation, so all numbers are exact. The two
vector cores take half of the rows each, which the numpy steps do as one.
"""

from contextlib import contextmanager, nullcontext

import numpy as np
from random_kernels import Memref

from random_grids.launched import GM, POINTER, Launched

CUBE, VECTOR = "AIC", "AIV"
OTHER = {CUBE: VECTOR, VECTOR: CUBE}
SLOTS, INPUT_TILES = 20, 7
"""The longest loop has `SLOTS` trips, which is more than a flag counts."""
TILE = f"memref<16x16xf32, strided<[16, 1], offset: ?>, {GM}>"
HALF = TILE.replace("16x16", "8x16")
CHANNEL = f"memref<{16 * SLOTS}x16xf32, {GM}>"


class MixedKernel(Launched):
    """If it `is_plain`, each tile is read once, in the body that wrote it, so its halves say what
    its order is. If it `hides_order`, they may be the halves of another kernel too."""

    def __init__(self, seed, omitted=frozenset()):
        super().__init__(seed, omitted)
        self.is_plain, self.owners, self.channels, self.idle = self.chance(0.5), {}, [], []
        self.hides_order = False
        x, sums = self.array((1 + INPUT_TILES) * 256), self.array(self.blocks * 256)
        x[:256] = self.numbers.permutation(np.eye(16)).ravel()
        self.inputs = [
            x,
            sums,
            -sums,
            self.random.choice((0, 1, 5, 18, SLOTS)),
            self.random.randrange(6),
        ]
        self.start()
        self.block(self.random.choice((1, 2, 2, 3, 4, 6)), 0)
        for _ in range(self.random.choice((0,) * 9 + (16,))):  # More handovers than there are ids.
            self.block(1, 3)
        with self.on(CUBE):
            self.fixpipe(self.sums[CUBE], self.tile("%z", "%pid"))
        with self.on(VECTOR):
            self.op("store", [self.sums[VECTOR]], self.half(self.tile("%y", "%pid")))

    def text(self):
        return self.function("kernel", "MIX", self.lines_of(CUBE, VECTOR))

    def halves(self):
        return "\n".join(
            self.function(
                f"kernel_mix_{core.lower()}", core, self.lines_of(core), ", hivm.part_of_mix"
            )
            for core in (CUBE, VECTOR)
        )

    def lines_of(self, *cores):
        places = [
            f"{name} = memref_ext.alloc_workspace() from %workspace offset = [{at}]"
            f" : from memref<?xi8, {GM}> to {CHANNEL}"
            for number, name in enumerate(self.channels)
            if any(f"{name}[" in line for line in self.lines)
            for at in [self.constant(number * SLOTS * 1024)]
        ]
        return places + [line for line in self.lines if self.owners.get(line, cores[0]) in cores]

    def expected(self):
        fresh = {name: np.full((16 * SLOTS, 16), np.nan, "f4") for name in self.channels}
        return super().expected(fresh)

    @contextmanager
    def on(self, core):
        first = len(self.lines)
        yield
        self.owners |= dict.fromkeys(self.lines[first:], core)

    def start(self):
        with self.on(VECTOR):
            self.lines += [
                "%sub = hivm.hir.get_sub_block_idx -> i64",
                "%which = arith.index_cast %sub : i64 to index",
                f"%row = arith.muli %which, {self.constant(8)} : index",
            ]
            self.sums = {VECTOR: self.read(VECTOR, self.input())}
        with self.on(CUBE):
            self.permutation = self.read(CUBE, self.tile("%x", self.constant(0)))
            self.sums[CUBE] = self.multiply(self.read(CUBE, self.input()))

    def tile(self, array, number):
        start = self.arith("muli", number, 256)
        box = f"offset: [{start}], sizes: [16, 16], strides: [16, 1]"
        text = f"memref.reinterpret_cast {array} to {box} : {POINTER} to {TILE}"
        return Memref(
            self.define(text, lambda a, at: a[at : at + 256].reshape(16, 16), array, start), TILE
        )

    def input(self):
        """A tile that changes with the loops, so that one iteration is not taken for another."""
        number = self.arith("addi", "%pid", self.random.randrange(INPUT_TILES))
        for index in self.indices:
            number = self.arith("addi", number, index)
        return self.tile("%x", self.arith("addi", self.arith("remui", number, INPUT_TILES), 1))

    def slot(self, channel, number):
        row = self.arith("muli", self.constant(number) if isinstance(number, int) else number, 16)
        text = f"memref.subview {channel}[{row}, 0] [16, 16] [1, 1] : {CHANNEL} to {TILE}"
        return Memref(self.define(text, lambda a, at: a[at : at + 16], channel, row), TILE)

    def half(self, tile):
        text = f"memref.subview {tile.name}[%row, 0] [8, 16] [1, 1] : {TILE} to {HALF}"
        return Memref(self.define(text, lambda whole: whole, tile.name), HALF)

    def read(self, core, tile):
        if core == CUBE:
            self.op(
                "nd2nz {dst_continuous}", [tile], new := self.alloc("1x1x16x16", "cbuf", (16, 16))
            )
        else:
            self.op("load", [self.half(tile)], new := self.alloc("8x16", "ub", (16, 16)))
        return new

    def multiply(self, matrix, total=None):
        out, side = (
            total or self.alloc("1x1x16x16", "cc", (16, 16)),
            Memref(self.constant(16), "index"),
        )
        starts = Memref(self.constant(int(not total), "i1"), "i1")
        inputs = [matrix, self.permutation, starts, side, side, side]
        names, types = (", ".join(each) for each in zip(*inputs, strict=True))
        self.add(
            f"hivm.hir.mmadL1 ins({names} : {types}) outs({out})",
            lambda a, b, c: np.copyto(c, a @ b + (c if total else 0)),
            *(each.name for each in (matrix, self.permutation, out)),
        )
        return out

    def fixpipe(self, product, tile):
        self.op("fixpipe {dma_mode = #hivm.dma_mode<nz2nd>}", [product], tile)

    def produce(self, core, channel, number, source=None):
        with self.on(core):
            data = self.read(core, self.slot(*source) if source else self.input())
            if core == CUBE:
                self.fixpipe(self.multiply(data), self.slot(channel, number))
            else:
                self.op("store", [data], self.half(self.slot(channel, number)))

    def consume(self, core, channel, number):
        with self.on(core):
            data, total = self.read(core, self.slot(channel, number)), self.sums[core]
            if core == CUBE:
                self.multiply(data, total)
            else:
                self.op("vadd", [total, data], total, np.add)

    @contextmanager
    def channel(self):
        """An array of slots, which may have served before, for either direction."""
        if self.idle and self.chance(0.4) and not self.is_plain:
            name = self.idle.pop()
        else:
            self.channels.append(name := self.name())
        yield name
        self.idle.append(name)

    def trips(self):
        is_long = not self.indices and self.chance(0.7)
        return self.random.choice(("%n", "%n", 17)) if is_long else self.few_trips()

    def number(self):
        """One slot, several in turn, or one for each iteration."""
        if not self.indices or self.chance(0.3):
            return self.random.randrange(2)
        index = self.random.choice([*self.indices, self.indices[-1]])
        return index if self.chance(0.4) else self.arith("remui", index, self.random.randint(2, 5))

    def block(self, parts, depth):
        """`parts` handovers, one after the other or inside each other."""
        while parts > 0:
            size, core = self.random.randint(1, parts), self.random.choice((CUBE, VECTOR))
            shapes = [self.one_tile, self.one_tile, self.there_and_back]
            shapes += [self.whole_array, self.nest, self.nest, self.nest, self.choice] * (depth < 3)
            shapes += [self.one_ahead, self.irregular] * (depth < 3 and not self.is_plain)
            self.random.choice(shapes)(core, size, depth)
            parts -= size

    @contextmanager
    def around(self, parts, depth, after):
        """What is added inside comes before the inner parts, and `after` does what follows them."""
        with self.optional() as is_kept:
            yield
        self.block(parts - 1, depth)
        with self.optional(is_kept):
            after()

    def one_tile(self, core, parts, depth):
        with self.channel() as channel:
            place = channel, self.number()
            with self.around(parts, depth, lambda: self.consume(OTHER[core], *place)):
                self.produce(core, *place)

    def there_and_back(self, core, parts, depth):
        with self.channel() as first, self.channel() as second:
            there, back = (first, self.number()), (second, self.number())
            back = there if self.chance(0.2) and not self.is_plain else back
            with self.around(parts, depth, lambda: self.consume(core, *back)):
                self.produce(core, *there)
                self.produce(OTHER[core], *back, source=there)

    def whole_array(self, core, parts, depth):
        trips, is_reversed = self.trips(), self.chance(0.3)

        def consume_all():
            with self.any_loop(trips) as index:
                last = self.constant(trips) if isinstance(trips, int) else trips
                mirrored = self.arith("subi", self.arith("subi", last, 1), index)
                self.consume(OTHER[core], channel, mirrored if is_reversed else index)

        with (
            self.channel() as channel,
            self.around(parts, depth, consume_all),
            self.any_loop(trips) as index,
        ):
            self.produce(core, channel, index)

    def one_ahead(self, core, parts, depth):
        """Each iteration reads what the one before wrote."""
        turns, writes_first = self.random.choice((1, 2, 3, SLOTS)), self.chance(0.5)
        with self.channel() as channel, self.optional():
            self.produce(core, channel, 0)
            with self.any_loop(self.trips()) as index:
                now = self.arith("remui", index, turns)
                then = self.arith("remui", self.arith("addi", index, 1), turns)
                both = [(self.produce, core, then), (self.consume, OTHER[core], now)]
                for at, (work, owner, number) in enumerate(both if writes_first else both[::-1]):
                    work(owner, channel, number)
                    self.block((parts - 1) * (1 - at), depth + 1)

    def irregular(self, core, parts, depth):
        """After a first write, either core reads or writes the slot, always, at times or often."""
        with self.channel() as channel, self.optional():
            self.produce(core, channel, number := self.number())
            works = self.random.choices(
                (self.produce, self.consume), (1, 2), k=self.random.randint(1, 4)
            )
            # Two writes and then two reads have the same halves as two handovers.
            self.hides_order |= self.produce in works and works.count(self.consume) > 1
            for work in works:
                owner = core if (work == self.produce) == self.chance(0.85) else OTHER[core]
                with self.optional(), self.sometimes():
                    work(owner, channel, number)
            self.block(parts - 1, depth)

    def sometimes(self):
        if self.chance(0.6):
            return nullcontext()
        return (
            self.branch(self.condition()) if self.chance(0.5) else self.any_loop(self.few_trips())
        )

    def nest(self, core, parts, depth):
        with self.optional(), self.any_loop(self.trips()):
            self.block(parts, depth + 1)

    def choice(self, core, parts, depth):
        with self.optional():
            taken = self.random.randint(1, parts)
            with self.branch(condition := self.condition()):
                self.block(taken, depth + 1)
            if taken < parts:
                with self.otherwise(condition):
                    self.block(parts - taken, depth + 1)
