"""Random programs keep their results when copies are inserted, given lifetimes and removed."""

import random

import numpy as np
import pytest

import pyrepro_opt

R = "!stream.resource<*>"
SIZED = f"{R}{{%c16}}"
VARIABLE, EXTERNAL = "!stream.resource<variable>", "!stream.resource<external>"
CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4, 8, 12, 16))
PASSES = ",".join(
    f"iree-stream-{name}"
    for name in ("materialize-copy-on-write", "elide-async-copies", "refine-usage",
                 "elide-async-copies")
)  # fmt: skip


class Writer:
    """Writes a program that treats resources as values. If `careful`, it clones for each write."""

    def __init__(self, seed, careful):
        self.random = random.Random(seed)
        self.careful = careful
        self.lines = []
        self.may_call = False

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def clone(self, value, source=R, result=R):
        return self.emit(f"stream.async.clone {value} : {source}{{%c16}} -> {result}{{%c16}}")

    def pick(self, values):
        return self.random.choice(values[-3:] if self.random.random() < 0.7 else values)

    def target(self, values):
        value, start = self.pick(values), self.random.choice((0, 4, 8, 12))
        return self.clone(value) if self.careful else value, f"%c{start} to %c{start + 4}"

    def number(self):
        return self.emit(f"arith.constant {self.random.randrange(1, 1000)} : i32")

    def splat(self, values):
        return self.emit(f"stream.async.splat {self.number()} : i32 -> {SIZED}")

    def fill(self, values):
        number, (target, part) = self.number(), self.target(values)
        return self.emit(
            f"stream.async.fill {number}, {target}[{part} for %c4] : i32 -> {target} as {SIZED}"
        )

    def splice(self, values):
        start = self.random.choice((0, 4, 8, 12))
        piece = self.emit(
            f"stream.async.slice {self.pick(values)}[%c{start} to %c{start + 4}]"
            f" : {SIZED} -> {R}{{%c4}}"
        )
        target, part = self.target(values)
        return self.emit(
            f"stream.async.copy {piece}[%c0 to %c4], {target}[{part}], %c4"
            f" : {R}{{%c4}} -> {target} as {SIZED}"
        )

    def copy(self, values):
        return self.clone(self.pick(values))

    def select(self, values):
        return self.emit(f"arith.select %flag, {self.pick(values)}, {self.pick(values)} : {R}")

    def load(self, values):
        name = self.random.choice("ab")
        return self.clone(self.emit(f"util.global.load @{name} : {VARIABLE}"), source=VARIABLE)

    def store(self, values, name=None):
        value = self.pick(values)
        kept = self.clone(value, result=VARIABLE)
        name = name or self.random.choice("ab")
        self.lines.append(f"util.global.store {kept}, @{name} : {VARIABLE}")
        return value

    def call(self, values):
        if not self.may_call:
            return self.fill(values)
        arguments = f"{self.pick(values)}, {self.pick(values)}, %flag"
        return self.emit(f"util.call @inner({arguments}) : ({R}, {R}, i1) -> {R}")

    def branch(self, values):
        result = self.emit(f"scf.if %flag -> ({R}) {{")
        for end in ("} else {", "}"):
            self.lines += [f"scf.yield {self.steps(values, 2)[-1]} : {R}", end]
        return result

    def loop(self, values):
        carried, n = f"%x{len(self.lines)}", len(self.lines)
        result = self.emit(
            f"scf.for %i{n} = %c0 to %c2 step %c1"
            f" iter_args({carried} = {self.pick(values)}) -> ({R}) {{"
        )
        self.lines += [f"scf.yield {self.steps([*values, carried], 2)[-1]} : {R}", "}"]
        return result

    def steps(self, values, count):
        kinds = [self.fill, self.fill, self.splice, self.splice, self.copy, self.splat]
        kinds += [self.select, self.load, self.store, self.call]
        kinds += [self.branch, self.loop] * (count > 2)
        values = list(values)
        for _ in range(count):
            values.append(self.random.choice(kinds)(values))
        return values

    def block_loop(self, values):
        first = self.pick(values)
        self.lines += [f"cf.br ^loop({first}, %c0 : {R}, index)", f"^loop(%x: {R}, %i: index):"]
        values = self.steps([*values, "%x"], 2)
        turn = self.emit("arith.addi %i, %c1 : index")
        again = self.emit(f"arith.cmpi ult, {turn}, %c2 : index")
        self.lines += [
            f"cf.cond_br {again}, ^loop({values[-1]}, {turn} : {R}, index), ^end",
            "^end:",
        ]
        return values

    def program(self):
        self.lines += [f"util.global private mutable @{name} : {VARIABLE}" for name in "ab"]
        self.lines += ["util.initializer {", CONSTANTS]
        start = [self.splat([])]
        for name in "ab":
            self.store(start, name)
        self.lines += ["util.return", "}"]
        self.lines += [
            f"util.func private @inner(%p: {R}, %q: {R}, %flag: i1) -> {R} {{",
            CONSTANTS,
        ]
        self.lines += [f"util.return {self.steps(['%p', '%q'], 3)[-1]} : {R}", "}"]
        self.may_call = True
        views = ", ".join(["!hal.buffer_view"] * 3)
        self.lines += [f"util.func public @main(%in: !hal.buffer_view, %flag: i1) -> ({views}) {{"]
        self.lines.append(CONSTANTS)
        held = f"tensor<4xi32> in {EXTERNAL}{{%c16}}"
        given = self.emit(f"stream.tensor.import %in : !hal.buffer_view -> {held}")
        values = self.steps([self.clone(given, source=EXTERNAL)], 5)
        values = self.steps(self.block_loop(values) if self.random.random() < 0.4 else values, 3)
        results = [self.clone(each, result=EXTERNAL) for each in (values[-1], self.pick(values))]
        exported = [
            self.emit(f"stream.tensor.export {each} : {held} -> !hal.buffer_view")
            for each in (*results, given)
        ]
        self.lines += [f"util.return {', '.join(exported)} : {views}", "}"]
        return "\n".join(self.lines)


def results_of(document):
    program = pyrepro_opt.load(document)
    calls = [program.call("main", np.arange(4, dtype=np.int32), flag) for flag in (1, 0, 1)]
    return [[each.tolist() for each in outcome.results] for outcome in calls]


@pytest.mark.parametrize("seed", range(25))
def test_results_are_kept(seed):
    careful = pyrepro_opt.parse(Writer(seed, careful=True).program())
    lean = pyrepro_opt.transform(pyrepro_opt.parse(Writer(seed, careful=False).program()), PASSES)
    text = pyrepro_opt.to_text(lean)

    assert "<*>" not in text
    assert results_of(lean) == results_of(careful)
    again = pyrepro_opt.transform(lean, "iree-stream-refine-usage,iree-stream-elide-async-copies")
    assert pyrepro_opt.to_text(again) == text
