"""The layers that compute. Each takes the latest tensor, and gives its results.

One that cannot take a tensor of that shape gives None, before it has added anything.
"""

import numpy as np

from random_programs.networks.bodies import Body, Extract, Position, Read, Window
from random_programs.networks.tensors import MOST_ELEMENTS, is_static, weight
from random_programs.networks.wiring import margins, pad, splat


def loops_over(shape):
    return dict(zip("ijkl", shape, strict=False))


def reading(block, tensor, loops):
    """Mostly each element in its own place, and else in one of the ways that look much like it."""
    indices, random = [*loops], block.random
    axis = random.randrange(len(indices))
    loop, size = indices[axis], tensor.shape[axis]
    twins = [at for at, each in enumerate(tensor.shape) if each == size and at != axis]
    if block.chance(0.65):
        return Read(tensor, indices)
    if twins and block.chance(0.6):
        indices[axis], indices[twins[0]] = indices[twins[0]], loop
        return random.choice([Read, Read, Extract])(tensor, indices)
    if is_static(size) and block.network.has_reversing_maps and block.chance(0.4):
        indices[axis] = random.choice([f"{size - 1} - {loop}", "0"])
        return Read(tensor, indices)
    reverse = [f"{size - 1} - {loop}"] * 2 if is_static(size) else []
    indices[axis] = random.choice([loop, f"{loop} floordiv 2", *reverse])
    return Extract(tensor, indices)


def side_terms(body, shape, element, loaded):
    """Residuals, biases and positions, for a loop nest over that shape."""
    block, loops, terms = body.block, loops_over(shape), []
    if skip := block.chance(0.6) and block.earlier(lambda each: each.shape == tuple(shape)):
        is_shared = skip in loaded and block.chance(0.5)  # Or else one value is bound twice.
        terms.append(reading(block, loaded[skip] if is_shared else body.load(skip), loops))
    if block.chance(0.3):
        along = sorted(block.random.sample([*loops], block.random.randint(1, min(len(loops), 2))))
        terms.append(Read(body.weights([loops[each] for each in along], element), along))
    if block.chance(0.2):
        terms.append(Position(block.random.choice([*loops])))
    return terms


def finish(body, value, loaded):
    """Stores a value, perhaps after an epilogue, and perhaps into the middle of a padded buffer."""
    block, loops = body.block, loops_over(value.shape)
    if terms := block.chance(0.6) and side_terms(body, value.shape, value.element, loaded):
        (value,) = body.nest(loops, [Read(value, [*loops]), *terms], [*loops], value.element)
    if block.chance(0.1):
        starts, shape = margins(block, value.shape)
        body.store(value, splat(block, shape, value.element), starts)
    else:
        body.store(value)
    return body.dispatch()


def elementwise(block, x):
    body, loops, element = Body(block), loops_over(x.shape), block.network.element(x)
    loaded = {x: body.load(x)}
    terms = [reading(block, loaded[x], loops), *side_terms(body, x.shape, element, loaded)]
    for each in body.nest(loops, terms, [*loops], element, count=1 + block.chance(0.15)):
        body.store(each)
    return body.dispatch()


def tied(block, x):
    """It is in place as it comes."""
    body, loops = Body(block), loops_over(x.shape)
    old = body.load(x, binding=(binding := body.bind(x, "readwrite")))
    terms = [Read(old, [*loops]), Position("i"), *side_terms(body, x.shape, x.element, {})]
    body.store(*body.nest(loops, terms, [*loops], x.element), x, binding=binding)
    return body.dispatch()


def transpose(block, x):
    body, loops = Body(block), loops_over(x.shape)
    read, out = Read(body.load(x), [*loops]), block.random.sample([*loops], len(loops))
    if block.chance(0.5):
        loops = {each: loops[each] for each in out}
    body.store(*body.nest(loops, [read], out, x.element))
    if block.chance(0.2):
        body.store(*body.nest(loops, [read, Position("i")], read.indices, x.element))
    return body.dispatch()


def crop(block, x):
    axis = block.random.randrange(len(x.shape))
    if not is_static(size := x.shape[axis]) or size < 4:
        return None
    body, starts, sizes = Body(block), [0] * len(x.shape), [*x.shape]
    sizes[axis] = block.random.choice([size // 2, size - 1, size - 2])
    loops, terms = loops_over(sizes), []
    binding = body.bind(x, "readonly")
    for _ in range(block.random.choice([1, 1, 2])):
        starts = [*starts[:axis], block.random.randint(0, size - sizes[axis]), *starts[axis + 1 :]]
        terms.append(Read(body.load(x, starts, sizes, binding), [*loops]))
    return finish(body, *body.nest(loops, terms, [*loops], x.element), {})


def pick(block, x):
    """One index along an axis, which the load leaves out."""
    axis = block.random.randrange(len(x.shape))
    if len(x.shape) < 3 or not is_static(size := x.shape[axis]):
        return None
    before, after, body = x.shape[:axis], x.shape[axis + 1 :], Body(block)
    starts = [*[0] * len(before), block.random.randrange(size), *[0] * len(after)]
    loaded = body.load(x, starts, [*before, 1, *after], shape=before + after)
    loops = loops_over(loaded.shape)
    return finish(body, *body.nest(loops, [Read(loaded, [*loops])], [*loops], x.element), {})


def broadcast(block, x):
    axis, size = block.random.randint(0, len(x.shape)), block.random.choice([2, 3, 4, 8])
    shape = [*x.shape[:axis], size, *x.shape[axis:]]
    if len(shape) > 4 or weight(shape) > MOST_ELEMENTS:
        return None
    body, loops = Body(block), loops_over(shape)
    kept = [each for each in loops if each != "ijkl"[axis]]
    terms = [Read(body.load(x), kept), Position("ijkl"[axis])]
    return finish(body, *body.nest(loops, terms, [*loops], x.element), {})


def mask(block, x):
    """A tensor that is computed from nothing, for later layers to use."""
    body, loops = Body(block), loops_over(x.shape)
    body.store(*body.nest(loops, [*map(Position, loops)], [*loops], x.element))
    return [*body.dispatch(), x]


def matmul(block, x):
    """Along any one axis. Often the result has the shape of the left operand, which dies."""
    random, loops = block.random, loops_over(x.shape)
    along = random.choice([*loops, *[[*loops][-1]] * 4])
    size = loops[along] if block.chance(0.5) else random.choice([4, 7, 16, 24])
    left = ["p" if each == along else each for each in loops]
    loops, out = {**loops, along: size, "p": loops[along]}, [*loops]
    shape, body = [loops[each] for each in out], Body(block)
    if weight(shape) > MOST_ELEMENTS or weight([size, loops["p"]]) > MOST_ELEMENTS:
        return None
    loaded = {x: body.load(x)}
    terms = [Read(loaded[x], left), Read(body.weights([loops["p"], size], x.element), ["p", along])]
    named = "linalg.matmul" if left == ["i", "p"] and block.chance(0.7) else None
    sum = block.earlier(lambda each: (each.shape, each.element) == (tuple(shape), x.element))
    if sum and block.chance(0.3):
        binding = body.bind(sum, "readwrite") if block.chance(0.5) else None
        init = body.load(sum, binding=binding)
        (product,) = body.nest(loops, terms, out, x.element, init=init, named=named)
        body.store(product, binding and sum, binding=binding)
        return body.dispatch()
    return finish(body, *body.nest(loops, terms, out, x.element, named=named), loaded)


def attention(block, x):
    """The scores of each row against each, a norm of those, and the rows that they weigh."""
    if len(x.shape) < 2 or weight([*x.shape[:-1], x.shape[-2]]) > MOST_ELEMENTS:
        return None
    *batch, row, column = loops = loops_over(x.shape)
    body, keys = Body(block), block.like(x.shape, x.element)
    terms = [Read(body.load(x), [*batch, row, "p"]), Read(body.load(keys), [*batch, column, "p"])]
    square = {**loops, column: loops[row], "p": loops[column]}
    body.store(*body.nest(square, terms, [*loops], x.element))
    scores = block.random.choice([norm, softmax, elementwise])(block, *body.dispatch())[-1]
    if scores.shape != tuple(square.values())[:-1]:
        return [scores]
    body = Body(block)
    terms = [Read(body.load(scores), [*batch, row, "p"]), Read(body.load(x), [*batch, "p", column])]
    return finish(body, *body.nest({**loops, "p": loops[row]}, terms, [*loops], x.element), {})


def folded(body, loaded, kept):
    loops = loops_over(loaded.shape)
    return body.nest(loops, [Read(loaded, [*loops])], kept, loaded.element)[0]


def some_loops(block, loops):
    """All but the last, or but the last two, or but any one."""
    left_out = block.random.choice([[*loops][-1:]] * 3 + [[*loops][-2:], *[[e] for e in loops]])
    return [each for each in loops if each not in left_out]


def norm(block, x):
    body, loops = Body(block), loops_over(x.shape)
    loaded, kept = body.load(x), some_loops(block, loops)
    sums = folded(body, loaded, kept)
    # Where the sizes allow it, a row may get the sum of another.
    places = [each for each in loops if len(kept) == 1 and loops[each] == loops[kept[0]]]
    at = [block.random.choice(places)] if places and block.chance(0.4) else kept
    terms = [Read(loaded, [*loops]), Read(sums, at)]
    if kept and block.chance(0.15):
        body.store(sums)
    return finish(body, *body.nest(loops, terms, [*loops], x.element), {x: loaded})


def reduction(block, x):
    """The sums are a tensor of their own, and the next dispatch spreads them over the rows."""
    body, loops = Body(block), loops_over(x.shape)
    if not (kept := some_loops(block, loops)):
        return None
    body.store(folded(body, body.load(x), kept))
    (sums,), body = body.dispatch(), Body(block)
    terms = [Read(body.load(x), [*loops]), Read(body.load(sums), kept)]
    return finish(body, *body.nest(loops, terms, [*loops], x.element), {})


def softmax(block, x):
    """Each element is first made 0 or -200. Those that are the most in their row then get one over
    their number, and the others nothing, so the result can be rounded to an exact integer."""
    body, loops, rank = Body(block), loops_over(x.shape), len(x.shape)
    loaded, axis = body.load(x), block.random.choice([*range(rank), rank - 1, rank - 1])
    lowering = [
        f"%odd = arith.trunci %x : {x.element} to i1",
        "%high = arith.constant 0.0 : f32",
        "%low = arith.constant -200.0 : f32",
        "%y = arith.select %odd, %low, %high : f32",
    ]
    scores = body.each(loaded, "f32", lowering, lambda array: array % 2 * -200.0)

    def shares(_, array):
        is_most = array == array.max(axis, keepdims=True, initial=-200)
        return is_most / is_most.sum(axis, keepdims=True)

    empty, weights = body.empty(x.shape, "f32"), block.define(x.shape, "f32", shares, scores)
    body.lines.append(
        f"{weights} = linalg.softmax dimension({axis}) ins({scores} : {scores.type})"
        f" outs({empty} : {empty.type}) -> {weights.type}"
    )
    rounding = [
        "%scale = arith.constant 1021.0 : f32",
        "%shift = arith.constant 0.0001 : f32",
        "%scaled = arith.mulf %x, %scale : f32",
        "%shifted = arith.addf %scaled, %shift : f32",
        "%whole = math.floor %shifted : f32",  # IREE's VMVX would round in the cast.
        "%y = arith.fptosi %whole : f32 to i32",
    ]
    counts = body.each(weights, "i32", rounding, lambda array: np.floor(array * 1021 + 0.0001))
    terms = [Read(loaded, [*loops]), Read(counts, [*loops])]
    body.store(*body.nest(loops, terms, [*loops], x.element))
    return body.dispatch()


def convolution(block, x):
    """Or a pool. It runs along one axis or two, and may mix the channels on another."""
    random, loops = block.random, loops_over(x.shape)
    wide = [each for each in loops if is_static(loops[each]) and loops[each] >= 5]
    if not wide:
        return None
    along = sorted(random.sample(wide, random.randint(1, min(len(wide), 2))))
    if block.chance(0.5):
        (x,) = pad(block, x, [[*loops].index(each) for each in along])
    loops = loops_over(x.shape)
    out, indices, taps = [*loops], {each: each for each in loops}, []
    for loop, tap in zip(along, "pq", strict=False):
        size, stride, dilation = random.choice([1, 2, 3, 3]), random.choice([1, 1, 1, 2, 3]), 1
        dilation += block.chance(0.25)
        loops[loop], loops[tap] = (loops[loop] - (size - 1) * dilation - 1) // stride + 1, size
        indices[loop] = f"{loop} * {stride} + {tap} * {dilation}"
        taps.append(tap)
    body, channels = Body(block), [each for each in out if each not in along]
    if is_pool := block.chance(0.3):
        kernel = Window(body.empty([loops[each] for each in taps], x.element), taps)
    else:
        if channels and is_static(loops[channels[-1]]) and loops[channels[-1]] <= 8:
            loops["r"], indices[channels[-1]] = loops[channels[-1]], "r"
            taps += [channels[-1], "r"]
        kernel = Read(body.weights([loops[each] for each in taps], x.element), taps)
    terms = [Read(body.load(x), [*indices.values()]), kernel]
    fold = "maxsi" if is_pool else "addi"
    return finish(body, *body.nest(loops, terms, out, x.element, fold), {})


def summary(block, x):
    """A small result, in which each element and its place count."""
    body, loops = Body(block), loops_over(x.shape)
    last = [*loops][-1]
    terms = [Read(body.load(x), [*loops]), Read(body.weights([loops[last]], "i32"), [last])]
    body.store(*body.nest(loops, terms, [*loops][:-1] or [last], "i32"))
    return body.dispatch()
