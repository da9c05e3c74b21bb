"""The layers that pad, join or reshape tensors, or hand them on. They are as those of layers.py."""

from math import prod

import numpy as np

from random_programs.networks.bodies import Body
from random_programs.networks.tensors import (
    MOST_ELEMENTS,
    Block,
    is_static,
    listed,
    settled,
    weight,
)


def splat(block, shape, element):
    number = block.random.choice([0, 0, 5])
    result = block.define(shape, element, lambda _: number)
    block.lines += [
        f"{result}n = arith.constant {number} : {element}",
        f"{result} = flow.tensor.splat {result}n : {result.shaped}",
    ]
    return result


def margins(block, shape, axes=None):
    """Where a tensor starts in a padded one, and the shape of that."""
    axes = axes or [axis for axis in range(len(shape)) if block.chance(0.5)] or [len(shape) - 1]
    starts, padded = [0] * len(shape), [*shape]
    for axis in axes:
        starts[axis], after = block.random.choice([(1, 1), (1, 1), (2, 2), (0, 1), (3, 0)])
        padded[axis] += starts[axis] + after
    return starts, padded


def copy_into(block, source, target, starts, sizes=None):
    body = Body(block)
    body.store(body.load(source), target, starts, sizes)
    return body.dispatch()[0]


def pad(block, x, axes=None):
    starts, shape = margins(block, x.shape, axes)
    if not axes and weight(shape) > MOST_ELEMENTS:
        return None
    return [copy_into(block, x, splat(block, shape, x.element), starts)]


def update(block, source, target, starts):
    """Only the first axis may be taken in part."""
    result = block.define(
        target.shape,
        target.element,
        lambda _, part, whole: np.concatenate(
            [whole[: starts[0]], part, whole[starts[0] + len(part) :]]
        ),
        source,
        target,
    )
    block.lines.append(
        f"{result} = flow.tensor.update {source}, {target}[{_indices(starts)}]"
        f" : {source.shaped} -> {target} as {target.shaped}"
    )
    return result


def _indices(numbers):
    return listed(f"%c{each}" if is_static(each) else each for each in numbers)


def concatenate(block, x):
    """Now and then the second part overwrites the end of the first."""
    axis = block.random.randrange(len(x.shape))
    if not is_static(x.shape[axis]) or 2 * weight(x.shape) > MOST_ELEMENTS:
        return None

    def others(tensor):
        return tensor.element, tensor.shape[:axis], tensor.shape[axis + 1 :], len(tensor.shape)

    fitting = block.earlier(
        lambda e: e != x and others(e) == others(x) and is_static(e.shape[axis])
    )
    other = fitting or (x if block.chance(0.5) else block.network.argument(x.shape, x.element))
    first, second = block.random.sample([x, other], 2)
    start = first.shape[axis] - block.chance(0.15)
    shape = [*x.shape[:axis], start + second.shape[axis], *x.shape[axis + 1 :]]
    whole = block.define(shape, x.element, lambda _: 0)
    block.lines.append(f"{whole} = flow.tensor.empty : {whole.shaped}")
    for part, at in block.random.sample([(first, 0), (second, start)], 2):
        put = update if axis == 0 and block.chance(0.5) else copy_into
        whole = put(block, part, whole, [at * (each == axis) for each in range(len(shape))])
    return [whole]


def stack(block, x):
    """Along a new axis, which the stores leave out."""
    if len(x.shape) > 3 or 3 * weight(x.shape) > MOST_ELEMENTS:
        return None
    axis = block.random.randint(0, len(x.shape))
    before, after = x.shape[:axis], x.shape[axis:]
    other = block.earlier(lambda each: (each.shape, each.element) == (x.shape, x.element)) or x
    whole = splat(block, [*before, block.random.choice([2, 3]), *after], x.element)
    for at, part in enumerate([x, other]):
        starts = [*[0] * len(before), at, *[0] * len(after)]
        whole = copy_into(block, part, whole, starts, [*before, 1, *after])
    return [whole]


def reshape(block, x):
    """Merges two axes, splits one, or does both, so that the rows end elsewhere."""
    shape, random = [*x.shape], block.random
    axis = random.randrange(len(shape))
    pair = shape[axis : axis + 2]
    if len(pair) == 2 and any(map(is_static, pair)) and block.chance(0.7):
        shape[axis : axis + 2] = [prod(pair)]
    if is_static(size := shape[axis]) and len(shape) < 4 and block.chance(0.6):
        outer = random.choice([each for each in range(1, size + 1) if size % each == 0])
        shape[axis : axis + 1] = outer, size // outer
    result = block.define(shape, x.element, lambda v, a: a.reshape(settled(shape, v)), x)
    block.lines.append(f"{result} = flow.tensor.reshape {x} : {x.shaped} -> {result.shaped}")
    return [result]


def take_rows(block, x):
    if not is_static(rows := x.shape[0]) or rows < 4:
        return None
    count = block.random.choice([rows // 2, rows - 1])
    start, shape = block.random.randint(0, rows - count), [count, *x.shape[1:]]
    result = block.define(shape, x.element, lambda _, array: array[start : start + count], x)
    starts = _indices([start, *[0] * (len(shape) - 1)])
    block.lines.append(
        f"{result} = flow.tensor.slice {x}[{starts} for {_indices(shape)}]"
        f" : {x.shaped} -> {result.shaped}"
    )
    return [result]


def give_back(block, x):
    """It is a result of the function too."""
    if block is not block.network.main:
        return None
    block.network.results.append(x)
    return []


def remember(block, x):
    """It goes to a global, and the function gives back what that held."""
    if block is not block.network.main or not is_static(*x.shape):
        return None
    name = block.network.name("@global")
    block.network.globals.append(f"util.global private mutable {name} = dense<1> : {x.type}")
    old = block.define(x.shape, x.element, lambda values: values.get(name, 1))
    block.steps.append(lambda values: values.update({name: values[x]}))
    block.lines += [
        f"{old} = util.global.load {name} : {x.type}",
        f"util.global.store {x}, {name} : {x.type}",
    ]
    block.network.results.append(old)
    return []


def loop(block, x):
    """Runs some layers twice. They may also use the tensors from before the loop."""
    if block is not block.network.main or not is_static(*x.shape):
        return None
    carried = block.network.tensor(x.shape, x.element)
    inner = Block(block.network, [*block.tensors, carried])
    block.network.add_layers(inner, 3)
    fitting = [e for e in inner.tensors if (e.shape, e.element) == (x.shape, x.element)]

    def meaning(values, array):
        for _ in range(2):
            values[carried] = array
            inner.run(values)
            array = values[fitting[-1]]
        return array

    result = block.define(x.shape, x.element, meaning, x)
    block.lines += [
        f"{result} = scf.for {result}i = %c0 to %c2 step %c1 iter_args({carried} = {x})"
        f" -> {x.type} {{",
        *inner.lines,
        f"scf.yield {fitting[-1]} : {x.type}",
        "}",
    ]
    return [result]
