"""What all kernels on a grid have: a signature, a program id, loops and branches."""

from contextlib import contextmanager

import numpy as np
from random_kernels import Listing, Memref, run
from reduction import Parts

GM = "#hivm.address_space<gm>"
POINTER = f"memref<?xf32, {GM}>"
ARRAYS = "%x", "%y", "%z"
HIDDEN = (
    "%ffts: i64 {hacc.arg_type = #hacc.arg_type<ffts_base_address>}",
    f"%lock: memref<?xi8, {GM}> {{hacc.arg_type = #hacc.arg_type<sync_block_lock>}}",
    f"%workspace: memref<?xi8, {GM}> {{hacc.arg_type = #hacc.arg_type<workspace>}}",
)
PROLOGUE = (
    "%plane = arith.muli %gx, %gy : i32",
    "%all = arith.muli %plane, %gz : i32",
    "annotation.mark %all {logical_block_num} : i32",
    "%blocks = arith.index_cast %all : i32 to index",
    "%block = hivm.hir.get_block_idx -> i64",
    "%pid = arith.index_cast %block : i64 to index",
    "%n = arith.index_cast %n32 : i32 to index",
    "%m = arith.index_cast %m32 : i32 to index",
)


class Launched(Listing):
    """`@kernel` takes three arrays and two numbers. A subclass sets them as `inputs`."""

    def __init__(self, seed, omitted):
        self.parts = Parts(omitted)
        super().__init__(seed, self.parts.keeps)
        self.grid, self.indices = self.random.choice([(1, 1), (2, 1), (3, 1), (1, 2)]), []
        self.blocks, self.numbers = self.grid[0] * self.grid[1], np.random.default_rng(seed)

    def __str__(self):
        return f"// grid {self.grid}, %n, %m = {self.inputs[3:]}\n{self.text()}\n"

    def function(self, name, core, lines, attributes=""):
        own = [f"{each}: {POINTER}" for each in ARRAYS]
        own += [f"%{each}: i32" for each in ("n32", "m32", "gx", "gy", "gz")]
        head = (
            f"func.func @{name}({', '.join([*HIDDEN, *own])}) attributes {{hacc.entry,"
            " hacc.function_kind = #hacc.function_kind<DEVICE>,"
            f" hivm.func_core_type = #hivm.func_core_type<{core}>{attributes}}} {{"
        )
        return "\n".join([head, *self.constants_in(lines), *PROLOGUE, *lines, "return", "}"])

    def expected(self, workspace=()):
        """No block reads what another writes, so they can run one after another."""
        *arrays, n, m = self.inputs
        arrays = [each.copy() for each in arrays]
        for block in range(self.blocks):
            state = dict(zip(ARRAYS, arrays, strict=True)) | self.constants | dict(workspace)
            with np.errstate(over="ignore", invalid="ignore"):
                run(self.steps, state | {"%n": n, "%m": m, "%pid": block, "%blocks": self.blocks})
        return arrays

    def array(self, length):
        return self.numbers.integers(-9, 10, length).astype(np.float32)

    def real(self, value):
        self.constants[name := f"%c{value}_f32"] = np.float32(value)
        return name

    def chance(self, probability):
        return self.random.random() < probability

    def alloc(self, sizes, space, shape):
        type = f"memref<{sizes}xf32, #hivm.address_space<{space}>>"
        name = self.define(f"memref.alloc() : {type}", lambda: np.full(shape, np.nan, "f4"))
        return Memref(name, type)

    def index(self):
        return self.random.choice([*self.indices, *self.indices, "%pid", "%m"])

    def condition(self):
        residue = self.arith("remui", self.index(), self.random.choice((2, 3)))
        return self.arith(f"cmpi {self.random.choice(('eq', 'ne'))},", residue, 0)

    @contextmanager
    def branch(self, condition, suffix=""):
        with self.region(f"scf.if {condition}") as then:
            yield
        self.lines[-1] += suffix
        self.steps.append(lambda state: run(then if state[condition] else [], state))

    @contextmanager
    def otherwise(self, condition):
        with self.region("else") as steps:
            yield
        self.steps.append(lambda state: run([] if state[condition] else steps, state))

    @contextmanager
    def loop(self, upper, lower=0, step=1, header="{}"):
        index = self.name()
        bounds = [self.constant(n) if isinstance(n, int) else n for n in (lower, upper, step)]
        opening = header.format("scf.for {} = {} to {} step {}".format(index, *bounds))
        with self.region(opening) as body, self.counting(index):
            yield index
        self._repeat(index, bounds, body)

    @contextmanager
    def while_loop(self, upper):
        before, index = self.name(), self.name()
        bounds = [self.constant(n) if isinstance(n, int) else n for n in (0, upper, 1)]
        with self.region(f"{self.name()} = scf.while ({before} = {bounds[0]}) : (index) -> index"):
            goes_on = self.arith("cmpi slt,", before, bounds[1])
            self.lines.append(f"scf.condition({goes_on}) {before} : index")
        with self.region("do") as body, self.counting(index):
            self.lines.append(f"^bb0({index}: index):")
            yield index
            self.lines.append(f"scf.yield {self.arith('addi', index, 1)} : index")
        self._repeat(index, bounds, body)

    @contextmanager
    def counting(self, index):
        self.indices.append(index)
        yield
        self.indices.pop()

    def _repeat(self, index, bounds, body):
        def run_loop(state):
            for value in range(*map(state.get, bounds)):
                state[index] = value
                run(body, state)

        self.steps.append(run_loop)

    def any_loop(self, upper):
        return self.while_loop(upper) if self.chance(0.2) else self.loop(upper)

    def few_trips(self):
        """At most three, and often not the same each time."""
        if self.chance(0.4):
            return self.random.randint(1, 3)
        return self.arith("remui", self.index(), 4)
