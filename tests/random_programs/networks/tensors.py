"""Shapes, and the block that ops and their meanings are added to."""

import re
from dataclasses import dataclass
from math import prod

import numpy as np

MOST_ELEMENTS = 6000
USUAL_DIM = 12
"""What a dynamic dimension counts as, where tensors are weighed."""


@dataclass(frozen=True)
class Dynamic:
    """A size of `factor * dimension + extra`. Its name says so, and is defined where it is used."""

    dimension: str
    factor: int = 1
    extra: int = 0

    def __str__(self):
        return f"%{self.dimension}_{self.factor}_{self.extra}"

    def __add__(self, more):
        return Dynamic(self.dimension, self.factor, self.extra + more)

    def __mul__(self, times):
        return Dynamic(self.dimension, self.factor * times, self.extra * times)

    __radd__, __rmul__ = __add__, __mul__

    @classmethod
    def used_in(cls, lines):
        found = sorted(set(re.findall(r"%([nm])_(\d+)_(\d+)", " ".join(lines))))
        return [cls(name, int(factor), int(extra)) for name, factor, extra in found]


def is_static(*sizes):
    return not any(isinstance(each, Dynamic) for each in sizes)


def settled(sizes, values):
    """`values` has each dimension, and each tensor so far."""
    return [n if is_static(n) else n.factor * values[n.dimension] + n.extra for n in sizes]


def weight(shape):
    return prod(settled(shape, {"n": USUAL_DIM, "m": USUAL_DIM}))


def listed(items):
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple
    element: str

    def __str__(self):
        return self.name

    @property
    def dtype(self):
        return np.dtype(self.element.replace("i", "int").replace("f", "float"))

    @property
    def type(self):
        sizes = "".join(f"{n}x" if is_static(n) else "?x" for n in self.shape)
        return f"tensor<{sizes}{self.element}>"

    @property
    def dynamic(self):
        return listed(n for n in self.shape if not is_static(n))

    @property
    def dims(self):
        return f"{{{self.dynamic}}}" if self.dynamic else ""

    @property
    def shaped(self):
        return self.type + self.dims


class Block:
    """The host's ops, and in `steps` what they and their dispatches do to the values."""

    def __init__(self, network, tensors=()):
        self.network, self.tensors = network, [*tensors]
        self.lines, self.steps = [], []

    @property
    def random(self):
        return self.network.random

    def chance(self, share):
        return self.random.random() < share

    def define(self, shape, element, meaning, *operands):
        """A tensor whose array is `meaning(values, *arrays of the operands)`."""
        tensor = self.network.tensor(shape, element)

        def step(values):
            array = meaning(values, *[values[each] for each in operands])
            values[tensor] = np.broadcast_to(array, settled(shape, values)).astype(tensor.dtype)

        self.steps.append(step)
        return tensor

    def run(self, values):
        for step in self.steps:
            step(values)

    def earlier(self, fits):
        """One of the tensors so far, for a skip connection. None if none fits."""
        return self.random.choice([each for each in self.tensors[-6:] if fits(each)] or [None])

    def like(self, shape, element):
        """An earlier tensor of that shape if there is one, or else an argument."""
        found = self.earlier(lambda each: each.shape == tuple(shape))
        return found or self.network.argument(shape, element)
