"""A module with one network, calls to it, and what the caller must see."""

import itertools
import re
from random import Random

import numpy as np
from reduction import Parts

from random_programs.module import TARGET, indented
from random_programs.networks import layers, wiring
from random_programs.networks.tensors import Block, Dynamic, Tensor, listed, settled
from random_programs.program import Call

LAYERS = {
    layers.elementwise: 6,
    layers.matmul: 5,
    layers.convolution: 5,
    layers.norm: 3,
    layers.softmax: 1,
    layers.attention: 1,
    layers.reduction: 1,
    layers.transpose: 1,
    layers.broadcast: 1,
    layers.crop: 1,
    layers.pick: 1,
    layers.mask: 1,
    layers.tied: 1,
    wiring.pad: 2,
    wiring.concatenate: 3,
    wiring.stack: 1,
    wiring.reshape: 3,
    wiring.take_rows: 1,
    wiring.give_back: 0.5,
    wiring.remember: 0.5,
    wiring.loop: 0.5,
}
"""How often each is chosen."""
_OVERWRITING = [layers.elementwise, layers.norm, layers.softmax, layers.reduction]
_COPYING = [wiring.pad, wiring.concatenate, wiring.stack]
ENDINGS = [[], [[layers.broadcast], _OVERWRITING], [[layers.broadcast], _COPYING]]
"""A pass changes only what is at the peak. The last layers may put there what it looks for."""
ELEMENTS = ["i32"] * 4 + ["i8", "i16", "i64"]
SIZES = [1, 2, 3, 4, 6, 7, 8, 8, 11, 12, 13, 16, 16]
DIMENSIONS = [0, 1, 2, 3, 5, 9, 13, 16]


class Network:
    """It has the `text`, `buffers`, `calls` and `expected` of a `Program`."""

    def __init__(self, seed, omitted=frozenset(), suits_iree=False):
        self.seed, self.random, self.parts = seed, Random(f"network {seed}"), Parts(omitted)
        self.has_reversing_maps = not suits_iree  # IREE cannot tile an op that has such a map.
        self.numbers = itertools.count()
        self.arguments, self.results, self.globals, self.executables = [], [], [], []
        random = self.random
        # With half of the layers off, the others meet each other far more often.
        self.layers = {each: n for each, n in LAYERS.items() if random.random() < 0.55}
        self.layers[layers.elementwise] = LAYERS[layers.elementwise]
        ending = random.choice(ENDINGS)
        self.mixes_widths, is_summed_up = random.random() < 0.25, random.random() < 0.6 or ending
        dimensions = DIMENSIONS[suits_iree:]  # Its runtime cannot map an empty buffer.
        sizes = [{name: random.choice(dimensions) for name in "nm"} for _ in range(2)]
        self.main = Block(
            self,
            [
                self.argument(
                    self.first_shape(is_static=_COPYING in ending), random.choice(ELEMENTS)
                )
            ],
        )
        self.add_layers(self.main, random.randint(1, 5) if ending else random.randint(3, 9))
        for choices in ending:
            self.add_layer(self.main, dict.fromkeys(choices, 1), random.getrandbits(32))
        last = self.main.tensors[-1]
        self.results += layers.summary(self.main, last) if is_summed_up else [last]
        self.text = self.link()
        self.buffers, self.calls, self.expected, values = [], [], {}, {}
        for each in sizes:
            values.update(each)
            self.add_call(values)

    def first_shape(self, is_static):
        random = self.random
        shape = random.choices(SIZES, k=random.choice([1, 2, 2, 2, 3, 3, 3, 4]))
        if random.random() < 0.4:
            shape[-2:] = [max(shape)] * 2
        if len(shape) == 4:
            shape[:2] = random.choices([1, 2, 3, 4], k=2)
        for name in "" if is_static else random.choice(["", "", "", "", "n", "n", "nn", "nm"]):
            shape[random.choice([0, *range(len(shape))])] = Dynamic(name)
        return shape

    def add_layers(self, block, count):
        for seed in [self.random.getrandbits(32) for _ in range(count)]:
            self.add_layer(block, self.layers, seed)

    def add_layer(self, block, weights, seed):
        """It draws its own random numbers, so that leaving it out changes the others little."""
        self.random = Random(seed)
        for layer in self.random.choices([*weights], [*weights.values()], k=8 * self.parts.keeps()):
            if (results := layer(block, block.tensors[-1])) is not None:
                block.tensors += results
                return

    def name(self, prefix="%v"):
        return f"{prefix}{next(self.numbers)}"

    def tensor(self, shape, element):
        return Tensor(self.name(), tuple(shape), element)

    def element(self, like):
        return self.random.choice(ELEMENTS) if self.mixes_widths else like.element

    def argument(self, shape, element):
        self.arguments.append(self.tensor(shape, element))
        return self.arguments[-1]

    def array(self, shape, element):
        """All are odd, so no product loses what a wrong element has changed."""
        numbers = np.random.default_rng(self.random.getrandbits(32))
        return (numbers.integers(-60, 60, shape) * 2 + 1).astype(element.replace("i", "int"))

    def add_call(self, values):
        first = len(self.buffers)
        for each in self.arguments:
            array = self.array(settled(each.shape, values), each.element)
            values[each] = array // 2 if each is self.arguments[0] else array
            self.expected[f"buffer {len(self.buffers)}"] = values[each].tolist()
            self.buffers.append(values[each])
        self.main.run(values)
        results = [values[each].tolist() for each in self.results]
        self.expected[f"the results of call {len(self.calls)}"] = results
        self.calls.append(Call("main", [*range(first, len(self.buffers))], [], False, False))

    def link(self):
        view = "!hal.buffer_view"
        body = [
            *[f"{e} = hal.tensor.import {e}view : {view} -> {e.shaped}" for e in self.arguments],
            *self.main.lines,
            *[
                f"%out{at} = hal.tensor.export {each} : {each.shaped} -> {view}"
                for at, each in enumerate(self.results)
            ],
        ]
        outs, views = [f"%out{at}" for at in range(len(self.results))], [view] * len(self.results)
        arguments = listed(f"{each}view: {view}" for each in self.arguments)
        return indented([
            "module attributes {stream.affinity.default = #hal.device.affinity<@a>} {",
            f"util.global private @a = {TARGET}",
            *self.globals,
            *self.executables,
            f"util.func public @main({arguments}) -> ({listed(views)}) {{",
            *self.numbers_in(body),
            *body,
            f"util.return {listed(outs)} : {listed(views)}",
            *"}}",
        ])  # fmt: skip

    def numbers_in(self, body):
        """Defines the constants and the dynamic sizes that it names."""
        first, lines = self.arguments[0], []
        for size in dict.fromkeys(each for each in first.shape if isinstance(each, Dynamic)):
            dim = f"hal.buffer_view.dim<{first}view : !hal.buffer_view>[{first.shape.index(size)}]"
            lines.append(f"{size} = {dim} : index")
        for size in Dynamic.used_in(body):
            if size != (plain := Dynamic(size.dimension)):
                lines.append(f"{size}_scaled = arith.muli {plain}, %c{size.factor} : index")
                lines.append(f"{size} = arith.addi {size}_scaled, %c{size.extra} : index")
        constants = sorted(set(re.findall(r"%c(\d+)", " ".join([*lines, *body]))), key=int)
        return [*[f"%c{each} = arith.constant {each} : index" for each in constants], *lines]

    def __str__(self):
        shapes = [self.buffers[call.buffers[0]].shape for call in self.calls]
        return f"// The first argument has the shapes {listed(shapes)}.\n{self.text}"
