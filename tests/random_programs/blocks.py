"""A run of ops, kept twice: as lines of IR, and as steps that compute the same in numpy.

The steps share one dictionary, the state, which holds each value and each global under its name.
No step changes an array in place, since tensors are values.
"""

from dataclasses import dataclass

import numpy as np

DYNAMIC = "?"
"""The size of a tensor with `%n` elements. Each call has one `%n`, which every function knows."""
MOST_DYNAMIC = 8


@dataclass(eq=False)
class Index:
    name: str
    type = "index"

    def __str__(self):
        return self.name


@dataclass(eq=False)
class Tensor:
    name: str
    size: int | str
    element: str
    is_used: bool = False

    def __str__(self):
        return self.name

    @property
    def type(self):
        return f"tensor<{self.size}x{self.element}>"

    @property
    def dims(self):
        return "{%n}" if self.size == DYNAMIC else ""

    @property
    def shaped(self):
        """The type as Flow's ops write it."""
        return self.type + self.dims

    @property
    def length(self):
        return "%n" if self.size == DYNAMIC else constant(self.size)


def constant(number):
    """An index that needs no op here: the function defines those that its text mentions."""
    return f"%c{number}"


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(value.type for value in values)


def declared(values):
    return ", ".join(f"{value}: {value.type}" for value in values)


class State(dict):
    def __missing__(self, name):
        return int(name.removeprefix("%c"))

    def read(self, values):
        return [self[str(value)] for value in values]

    def bind(self, values, contents):
        self.update(zip(map(str, values), contents, strict=True))


class Block:
    def __init__(self, module, outer=None, is_in_scf=False):
        self.module, self.random = module, module.random
        self.lines, self.steps = [], []
        self.tensors = list(outer.tensors) if outer else []
        self.indices = list(outer.indices) if outer else []
        self.depth = outer.depth + 1 if outer else 0
        self.is_in_scf = is_in_scf or bool(outer and outer.is_in_scf)
        self.picked = []

    def run(self, state, results=()):
        for step in self.steps:
            step(state)
        return state.read(results)

    def define(self, result, text, meaning, *operands):
        """Adds `result = text`. `meaning` computes the result from the contents of `operands`."""
        self.lines.append(f"{result} = {text}")
        self.steps.append(lambda state: state.bind([result], [meaning(*state.read(operands))]))
        return result

    def copy(self, source, text):
        """Adds an op whose result holds what `source` does."""
        return self.define(self.module.tensor(source.size), text, lambda x: x, source)

    def receive(self, values):
        """Tensors that arrive along an edge, which carries no dynamic size, get theirs back."""
        return [
            self.copy(value, f"flow.tensor.tie_shape {value} : {value.shaped}")
            if value.size == DYNAMIC
            else value
            for value in values
        ]

    def grow(self, count):
        for _ in range(count):
            self.add(self.module.choose_op(self))

    def add(self, make):
        """Calls `make`, which adds an op and gives the values that later ops may use."""
        is_kept, lines, steps = self.module.parts.keeps(), len(self.lines), len(self.steps)
        self.picked = []
        results = make(self)
        if not is_kept:
            del self.lines[lines:], self.steps[steps:]
            results = [self.stand_in(result) for result in results]
        for result in results:
            (self.tensors if isinstance(result, Tensor) else self.indices).append(result)

    def stand_in(self, result):
        """For the result of an op that is left out: one of its operands, if any fits."""
        if isinstance(result, Index):
            return Index(constant(1))
        for other in [*self.picked, *reversed(self.tensors)]:
            if other.size == result.size and any(other is each for each in self.tensors):
                return Tensor(other.name, other.size, other.element)
        return self.filler(result.size, constant(1))

    def filler(self, size, index):
        """A tensor for want of any other. Its lines are printed only if something uses it."""
        result = self.splat(size, index)
        self.module.fillers.update(self.lines[-2:])
        return result

    def splat(self, size, index):
        result, dtype = self.module.tensor(size), self.module.dtype
        text = f"flow.tensor.splat {self.element(index)} : {result.shaped}"
        return self.define(result, text, lambda n, x: np.full(n, x, dtype), result.length, index)

    def element(self, index):
        text = f"arith.index_cast {index} : index to {self.module.element}"
        return self.define(self.module.name(), text, int, index)

    def tensor(self, *sizes):
        """Some tensor, of one of `sizes` if given. Unused ones are likelier, so little is dead."""
        sizes = sizes or self.module.sizes
        fitting = [each for each in self.tensors if each.size in sizes]
        if not fitting:
            return self.filler(self.random.choice(sizes), self.index(9))
        unused = [each for each in fitting if not each.is_used]
        picked = self.random.choice(self.random.choice([unused or fitting, fitting[-3:], fitting]))
        picked.is_used = True
        self.picked.append(picked)
        return picked

    def static_tensor(self):
        return self.tensor(*self.module.static_sizes)

    def index(self, most):
        """An index from 0 to `most`, which half the time only a run can know."""
        known = constant(self.random.choice([0, most, self.random.randint(0, most)]))
        if self.random.random() < 0.5:
            return known
        source, shift = self.random.choice(self.indices), constant(self.random.randrange(4))
        if not self.module.parts.keeps():
            return known
        shifted = self.arith("shrui", source, shift, lambda x, y: x >> y)
        return self.arith("remui", shifted, constant(most + 1), lambda x, y: x % y)

    def condition(self):
        source, bit = self.random.choice(self.indices), constant(1 << self.random.randrange(4))
        masked = self.arith("andi", source, bit, lambda x, y: x & y)
        return self.arith("cmpi ne,", masked, constant(0), lambda x, y: x != y)

    def arith(self, op, a, b, meaning):
        return self.define(self.module.name(), f"arith.{op} {a}, {b} : index", meaning, a, b)
