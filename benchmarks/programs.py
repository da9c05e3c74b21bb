"""The inputs of the benchmarks."""

import gzip
import random
from collections.abc import Iterator
from pathlib import Path

_FUNCTION = """\
func.func @f{d}(%a: {T}, %b: {T}, %m: memref<{d}xf32>, %k: i32) -> {T} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant {d} : index
  %zero = arith.constant 0.0 : f32
  %0 = arith.extui %k : i32 to i64
  %1 = arith.muli %0, %0 : i64
  %2 = arith.index_cast %1 : i64 to index
  %3 = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zero) -> (f32) {{
    %10 = memref.load %m[%i] : memref<{d}xf32>
    %11 = arith.mulf %10, %10 : f32
    %12 = arith.addf %acc, %11 : f32
    %13 = arith.addi %i, %2 : index
    memref.store %12, %m[%13] : memref<{d}xf32>
    scf.yield %12 : f32
  }}
  %4 = tensor.empty() : {T}
  %5 = linalg.fill ins(%3 : f32) outs(%4 : {T}) -> {T}
  %6 = linalg.matmul ins(%a, %b : {T}, {T}) outs(%5 : {T}) -> {T}
  %7 = linalg.generic {{indexing_maps = [#id, #id, #id], \
iterator_types = ["parallel", "parallel"]}} ins(%6, %a : {T}, {T}) outs(%4 : {T}) {{
  ^bb0(%x: f32, %y: f32, %out: f32):
    %20 = arith.addf %x, %y : f32
    %21 = arith.maximumf %20, %zero : f32
    %22 = arith.mulf %21, %x : f32
    linalg.yield %22 : f32
  }} -> {T}
  %8 = tensor.extract %7[%c0, %c1] : {T}
  func.return %7 : {T}
}}
"""

_CHAIN = """\
!buffer = !stream.resource<transient>
util.func public @main(%value: i32) -> !stream.timepoint {{
  %c0 = arith.constant 0 : index
  %size = arith.constant 256 : index
  %r0, %made0 = stream.resource.alloca uninitialized : !buffer{{%size}} => !stream.timepoint
  %done0 = stream.cmd.execute await(%made0) => with(%r0 as %x: !buffer{{%size}}) {{
    stream.cmd.fill %value, %x[%c0 for %size] : i32 -> !buffer{{%size}}
  }} => !stream.timepoint
{links}\
  %end = stream.resource.dealloca await(%done{last}) => %r{last} : !buffer{{%size}} \
=> !stream.timepoint
  util.return %end : !stream.timepoint
}}
"""
_LINK = """\
  %r{new}, %made{new} = stream.resource.alloca uninitialized await(%done{old}) \
=> !buffer{{%size}} => !stream.timepoint
  %done{new} = stream.cmd.execute await(%made{new}) \
=> with(%r{old} as %x: !buffer{{%size}}, %r{new} as %y: !buffer{{%size}}) {{
    stream.cmd.copy %x[%c0], %y[%c0], %size : !buffer{{%size}} -> !buffer{{%size}}
  }} => !stream.timepoint
  %freed{old} = stream.resource.dealloca await(%done{new}) => %r{old} : !buffer{{%size}} \
=> !stream.timepoint
"""
_DISPATCHES = """\
!any = !stream.resource<*>
!external = !stream.resource<external>
#device = #hal.device.affinity<@device>
util.global private @device : !hal.device
stream.executable private @mix {{
  stream.executable.export public @run
  builtin.module {{
    func.func @run(%a: !stream.binding, %b: !stream.binding, %c: !stream.binding) {{
      return
    }}
  }}
}}
util.func public @main(%input: !external) -> !external {{
  %c0 = arith.constant 0 : index
  %n = arith.constant 256 : index
  %v0 = stream.async.clone on(#device) %input : !external{{%n}} -> !any{{%n}}
{dispatches}\
  %output = stream.async.clone on(#device) %v{last} : !any{{%n}} -> !external{{%n}}
  util.return %output : !external
}}
"""
_DISPATCH = """\
  %v{} = stream.async.dispatch on(#device) \
@mix::@run(%v{}[%c0 to %n for %n], %v{}[%c0 to %n for %n]) : (!any{{%n}}, !any{{%n}}) -> !any{{%n}}
"""
_PHASED = """\
!gm = memref<{size}xf32, #hivm.address_space<gm>>
!tile = memref<8xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<8xf32, #hivm.address_space<ub>>
func.func @phases(%x: !gm, %y: !gm) attributes {{hacc.entry}} {{
{body}\
  return
}}
"""
_PHASES = (
    """\
  %at{i} = arith.constant {at} : index
  %byte{i} = arith.constant {byte} : i64
  %u{i} = hivm.hir.pointer_cast(%byte{i}) : !ub
  %x{i} = memref.subview %x[%at{i}] [8] [1] : !gm to !tile
  hivm.hir.load ins(%x{i} : !tile) outs(%u{i} : !ub)
""",
    "  hivm.hir.vexp ins(%u{i} : !ub) outs(%u{i} : !ub)\n",
    """\
  %y{i} = memref.subview %y[%at{i}] [8] [1] : !gm to !tile
  hivm.hir.store ins(%u{i} : !ub) outs(%y{i} : !tile)
""",
)
_WEIGHT = """\
util.global public @w{index} : !stream.resource<constant>
util.initializer {{
  %size = arith.constant {size} : index
  %0 = stream.async.constant : !stream.resource<constant>{{%size}} \
= dense<"0x{data}"> : tensor<{size}xi8>
  util.global.store %0, @w{index} : !stream.resource<constant>
  util.return
}}
"""


def core_program(ops: int) -> str:
    """Core dialects only, so that xdsl-opt can read it. Each function has its own shapes."""
    functions = (_FUNCTION.format(d=d, T=f"tensor<{d}x{d}xf32>") for d in range(2, 2 + ops // 25))
    return "#id = affine_map<(i, j) -> (i, j)>\n" + "".join(functions)


def command_chain(commands: int) -> str:
    """Copies between short-lived buffers, each in a submission that awaits the one before."""
    links = (_LINK.format(old=i, new=i + 1) for i in range(commands))
    return _CHAIN.format(links="".join(links), last=commands)


def dispatch_graph(count: int) -> str:
    """Each dispatch takes the result of the one before, and of one of the 64 before that."""
    rng = random.Random(0)
    lines = (_DISPATCH.format(i + 1, i, max(i - rng.randrange(64), 0)) for i in range(count))
    return _DISPATCHES.format(dispatches="".join(lines), last=count)


def phased_kernel(tiles: int) -> str:
    """All loads, then all vector ops, then all stores, so that every hazard spans a whole phase."""
    phases = (
        "".join(phase.format(i=i, at=8 * i, byte=32 * i) for i in range(tiles)) for phase in _PHASES
    )
    body = "".join(phases)
    return _PHASED.format(body=body, size=8 * tiles)


def hex_weights(megabytes: int) -> Iterator[str]:
    """Constants that each take 5 MB of the file."""
    rng, size = random.Random(0), 2_500_000
    for index in range(megabytes // 5):
        yield _WEIGHT.format(index=index, size=size, data=rng.randbytes(size).hex())


def decimal_weights(count: int) -> Iterator[str]:
    rng = random.Random(0)
    yield "%0 = arith.constant dense<[0.0"
    yield from (f", {rng.uniform(-1, 1):.8e}" for _ in range(count - 1))
    yield f"]> : tensor<{count}xf32>\n"


def models(folder: str = "models") -> dict[str, str]:
    """Full-size models as iree-compile has them before refine-usage, or "exported" ones at Flow.

    Their weights are external.
    """
    paths = sorted((Path(__file__).parent / folder).glob("*.mlir.gz"))
    return {path.name.split(".")[0]: gzip.decompress(path.read_bytes()).decode() for path in paths}
