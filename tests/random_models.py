"""Random Stream programs, as they are before refine-usage.

Every resource holds four i32. As after copy-on-write, only a fresh clone is written in place.
"""

import random

ANY = "!stream.resource<*>"
SIZED = f"{ANY}{{%c16}}"
WHOLE = "[%c0 to %c16 for %c16]"
CONSTANTS = [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 4, 8, 12, 16)]
CONSTANTS += [f"%i{n} = arith.constant {n} : i32" for n in range(4)]
VMVX = '#hal.executable.target<"vmvx", "vmvx-bytecode-fb">'
TARGET = f'#hal.device.target<"local", [{VMVX}]> : !hal.device'


def executable(name, accesses):
    """Computes 3a + b from the first two bindings, into the last that is not read-only."""
    types = [f"!iree_tensor_ext.dispatch.tensor<{each}:tensor<4xi32>>" for each in accesses]
    box, out = "offsets = [0], sizes = [4], strides = [1]", len(types) - 1
    spans = [
        f"%t{i} = stream.binding.subspan %b{i}[%c0] : !stream.binding -> {type}"
        for i, type in enumerate(types)
    ]
    load = "iree_tensor_ext.dispatch.tensor.load"
    return f"""
stream.executable private @{name} {{
  stream.executable.export public @run workgroups() -> (index, index, index) {{
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }}
  builtin.module {{
    func.func @run({", ".join(f"%b{i}: !stream.binding" for i in range(len(types)))}) {{
      %c0 = arith.constant 0 : index
      {" ".join(spans)}
      %a = {load} %t0, {box} : {types[0]} -> tensor<4xi32>
      %b = {load} %t1, {box} : {types[1]} -> tensor<4xi32>
      %twice = arith.addi %a, %a : tensor<4xi32>
      %thrice = arith.addi %twice, %a : tensor<4xi32>
      %sum = arith.addi %thrice, %b : tensor<4xi32>
      iree_tensor_ext.dispatch.tensor.store %sum, %t{out}, {box} : tensor<4xi32> -> {types[out]}
      return
    }}
  }}
}}"""


class Generator:
    FEATURES = ("in_place", "slices", "constants", "branches", "loops", "calls", "state", "devices")

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.features = [each for each in self.FEATURES if self.rng.random() < 0.6]
        self.lines = []
        self.functions = []
        self.count = 0

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def define(self, text):
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return name

    def on(self, device="a"):
        return f"on(#hal.device.affinity<@{device}>)"

    def clone(self, value, source=SIZED, result=SIZED):
        return self.define(f"stream.async.clone {self.on()} {value} : {source} -> {result}")

    def transfer(self, value, source, target, result=SIZED):
        ends = [f"#hal.device.affinity<@{device}>" for device in (source, target)]
        return self.define(
            f"stream.async.transfer {value} : {SIZED} from({ends[0]}) -> to({ends[1]}) {result}"
        )

    def mix(self, a, b, device="a", name="mix", result=SIZED):
        return self.define(
            f"stream.async.dispatch {self.on(device)} @{name}::@run({a}{WHOLE}, {b}{WHOLE})"
            f" : ({SIZED}, {SIZED}) -> {result}"
        )

    def block(self, outer, length, depth):
        """Adds ops, and returns a value that most of them lead to."""
        values = list(outer)
        for _ in range(length):
            kind = self.rng.choice(["plain", "plain", *self.features])
            a, b = values[-1 - self.rng.randrange(min(len(values), 3))], self.rng.choice(values)
            nests = kind in ("branches", "loops", "calls")
            values.append(getattr(self, "plain" if nests and not depth else kind)(a, b, depth - 1))
        return self.rng.choice(values[-2:])

    def plain(self, a, b, depth):
        return self.mix(a, b)

    def in_place(self, a, b, depth):
        target = self.clone(b)
        if self.rng.random() < 0.6:
            return self.mix(a, target, name="accumulate", result=f"{target}{{%c16}}")
        return self.define(
            f"stream.async.fill {self.on()} %i{self.rng.randrange(4)},"
            f" {target}[%c4 to %c12 for %c8] : i32 -> {target} as {SIZED}"
        )

    def slices(self, a, b, depth):
        half = f"{ANY}{{%c8}}"
        source, place = self.rng.choices(["[%c0 to %c8]", "[%c4 to %c12]", "[%c8 to %c16]"], k=2)
        part = self.define(f"stream.async.slice {self.on()} {a}{source} : {SIZED} -> {half}")
        target = self.clone(b)
        return self.define(
            f"stream.async.update {self.on()} {part}, {target}{place}"
            f" : {half} -> {target} as {SIZED}"
        )

    def constants(self, a, b, depth):
        if self.rng.random() < 0.5:
            text = f"stream.async.splat {self.on()} %i{self.rng.randrange(4)} : i32 -> {SIZED}"
            return self.mix(a, self.define(text))
        type = "!stream.resource<constant>{%c16}"
        data = f"dense<{self.rng.sample(range(99), 4)}> : tensor<4xi32>"
        return self.clone(self.define(f"stream.async.constant {self.on()} : {type} = {data}"), type)

    def branches(self, a, b, depth):
        staging = "!stream.resource<staging>{%c16}"
        number = self.define(
            f"stream.async.load {self.transfer(a, 'a', 'a', staging)}[%c4] : {staging} -> i32"
        )
        condition = self.define(f"arith.trunci {number} : i32 to i1")
        if self.rng.random() < 0.2:
            return self.define(f"arith.select {condition}, {a}, {b} : {ANY}")
        result = self.define(f"scf.if {condition} -> ({ANY}) {{")
        for ending in ("} else {", "}"):
            yielded = self.block([a, b], self.rng.randrange(3), depth)
            self.lines += [f"scf.yield {yielded} : {ANY}", ending]
        return result

    def loops(self, a, b, depth):
        counter, carried = self.fresh(), self.fresh()
        result = self.define(
            f"scf.for {counter} = %c0 to %c{self.rng.randrange(4)} step %c1"
            f" iter_args({carried} = {a}) -> ({ANY}) {{"
        )
        yielded = self.block([b, carried], self.rng.randint(1, 3), depth)
        self.lines += [f"scf.yield {yielded} : {ANY}", "}"]
        return result

    def calls(self, a, b, depth):
        caller, name = self.lines, f"@f{self.fresh()[1:]}"
        self.lines = [f"util.func private {name}(%x: {ANY}, %y: {ANY}) -> {ANY} {{", *CONSTANTS]
        returned = self.block(["%x", "%y"], self.rng.randint(1, 3), depth)
        self.functions += [*self.lines, f"util.return {returned} : {ANY}", "}"]
        self.lines = caller
        return self.define(f"util.call {name}({a}, {b}) : ({ANY}, {ANY}) -> {ANY}")

    def state(self, a, b, depth):
        variable = "!stream.resource<variable>"
        old = self.clone(
            self.define(f"util.global.load @state : {variable}"), f"{variable}{{%c16}}"
        )
        new = self.mix(a, old)
        stored = self.clone(new, result=f"{variable}{{%c16}}")
        self.lines.append(f"util.global.store {stored}, @state : {variable}")
        return self.rng.choice([old, new])

    def devices(self, a, b, depth):
        there = self.mix(self.transfer(a, "a", "b"), self.transfer(b, "a", "b"), device="b")
        return self.transfer(there, "b", "a")

    def text(self, length=10):
        external, view = "!stream.resource<external>{%c16}", "!hal.buffer_view"
        inputs = [
            self.define(f"stream.async.cast {self.on()} {imported} : {external} -> {SIZED}")
            for imported in (
                self.define(
                    f"stream.tensor.import {self.on()} {name}"
                    f" : {view} -> tensor<4xi32> in {external}"
                )
                for name in ("%x", "%y")
            )
        ]
        first = self.block(inputs, length // 2, depth=2)
        second = self.block([*inputs, first], length // 2, depth=2)
        results = [
            self.define(
                f"stream.tensor.export {self.on()} {self.clone(value, result=external)}"
                f" : tensor<4xi32> in {external} -> {view}"
            )
            for value in (first, second)
        ]
        return "\n".join(
            [
                "module attributes {stream.affinity.default = #hal.device.affinity<@a>} {",
                *(f"util.global private @{device} = {TARGET}" for device in "ab"),
                "util.global private mutable @state : !stream.resource<variable>",
                executable("mix", ["readonly", "readonly", "writeonly"]),
                executable("accumulate", ["readonly", "readwrite"]),
                "util.initializer {",
                *CONSTANTS,
                f"%s = stream.async.splat {self.on()} %i1 : i32",
                "-> !stream.resource<variable>{%c16}",
                "util.global.store %s, @state : !stream.resource<variable>",
                "util.return",
                "}",
                *self.functions,
                f"util.func public @main(%x: {view}, %y: {view}) -> ({view}, {view}) {{",
                *CONSTANTS,
                *self.lines,
                f"util.return {', '.join(results)} : {view}, {view}",
                "}",
                "}\n",
            ]
        )
