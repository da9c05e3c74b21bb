"""Ops on tensors. Each function adds one to a block, and gives the values that it makes."""

import numpy as np

from random_programs.blocks import DYNAMIC, MOST_DYNAMIC, Index


def splat(block):
    return [block.splat(block.random.choice(block.module.sizes), block.index(9))]


def literal(block):
    result = block.module.tensor(block.random.choice(block.module.static_sizes))
    op = block.random.choice(["arith.constant", "flow.tensor.constant"])
    text, array = block.module.dense(result)
    return [block.define(result, f"{op} {text}", lambda: array)]


def clone(block):
    source = block.tensor()
    return [block.copy(source, f"flow.tensor.clone {source} : {source.shaped}")]


def barrier(block):
    source = block.static_tensor()
    text = block.random.choice(
        [
            f"util.optimization_barrier {source} : {source.type}",
            f"flow.tensor.barrier {source} : {source.type} on {block.module.affinity()}",
        ]
    )
    return [block.copy(source, text)]


def transfer(block):
    source, device = block.tensor(), block.module.affinity()
    return [block.copy(source, f"flow.tensor.transfer {source} : {source.shaped} to {device}")]


def select(block):
    a = block.static_tensor()
    b, condition = block.tensor(a.size), block.condition()
    text = f"arith.select {condition}, {a}, {b} : {a.type}"
    return [block.define(block.module.tensor(a.size), text, np.where, condition, a, b)]


def most_elements(size):
    return MOST_DYNAMIC if size == DYNAMIC else size


def sizes_within(block, whole):
    return [size for size in block.module.sizes if most_elements(size) <= whole.size]


def offset_within(block, whole, part):
    return block.index(whole.size - most_elements(part.size))


def take_slice(block):
    """Of a part of a tensor, or of all of it."""
    source = block.static_tensor()
    result = block.module.tensor(block.random.choice(sizes_within(block, source)))
    offset, length = offset_within(block, source, result), result.length
    text = f"flow.tensor.slice {source}[{offset} for {length}] : {source.type} -> {result.shaped}"
    return [block.define(result, text, lambda x, at, n: x[at : at + n], source, offset, length)]


def updated(target, offset, part):
    result = target.copy()
    result[offset : offset + np.size(part)] = part
    return result


def write_into(block, target, part):
    offset, result = offset_within(block, target, part), block.module.tensor(target.size)
    text = f"flow.tensor.update {part}, {target}[{offset}] : {part.shaped} -> {target}"
    return block.define(result, f"{text} as {target.type}", updated, target, offset, part)


def update(block):
    target = block.static_tensor()
    return [write_into(block, target, block.tensor(*sizes_within(block, target)))]


def reshape(block):
    """Views a tensor as two rows, perhaps copies one over the other, and flattens it again."""
    source, module = block.static_tensor(), block.module
    columns = source.size // 2
    matrix, row = (f"tensor<{rows}x{columns}x{module.element}>" for rows in (2, 1))
    text = f"flow.tensor.reshape {source} : {source.type} -> {matrix}"
    rows = block.define(module.name(), text, lambda x: x.reshape(2, -1), source)
    if block.random.random() < 0.5:
        start, end = block.index(1), block.index(1)
        text = f"flow.tensor.slice {rows}[{start}, %c0 for %c1, %c{columns}] : {matrix} -> {row}"
        taken = block.define(module.name(), text, lambda x, at: x[at], rows, start)

        def with_row(x, at, new):
            return np.stack([x[0], new] if at else [new, x[1]])

        text = f"flow.tensor.update {taken}, {rows}[{end}, %c0] : {row} -> {rows} as {matrix}"
        rows = block.define(module.name(), text, with_row, rows, end, taken)
    text = f"flow.tensor.reshape {rows} : {matrix} -> {source.type}"
    return [block.define(module.tensor(source.size), text, np.ravel, rows)]


def load(block):
    """Reads an element back to the host, where it steers later offsets, branches and loops."""
    source, module = block.static_tensor(), block.module
    offset = block.index(source.size - 1)
    text = f"flow.tensor.load {source}[{offset}] : {source.type}"
    element = block.define(module.name(), text, lambda x, at: int(x[at]), source, offset)
    text = f"arith.index_cast {element} : {module.element} to index"
    index = block.define(module.name(), text, int, element)
    return [Index(block.arith("andi", index, "%c63", lambda x, y: x & y))]


def store(block):
    target = block.static_tensor()
    offset, element = block.index(target.size - 1), block.element(block.index(9))
    text = f"flow.tensor.store {element}, {target}[{offset}] : {target.type}"
    return [block.define(block.module.tensor(target.size), text, updated, target, offset, element)]


def read_global(block, variable):
    return block.copy(variable, f"util.global.load {variable} : {variable.type}")


def write_global(block, variable):
    value = block.tensor(variable.size)
    block.lines.append(f"util.global.store {value}, {variable} : {variable.type}")
    block.steps.append(lambda state: state.bind([variable], state.read([value])))


def load_global(block):
    return [read_global(block, block.random.choice(block.module.globals))]


def store_global(block):
    write_global(block, block.random.choice(block.module.mutable_globals))
    return []
