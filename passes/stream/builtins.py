"""Dispatches that fill with patterns which are too wide for a device's fill command."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.dialects.arith.integers import DivUI
from pyrepro_opt.dialects.stream.async_ops import AsyncDispatch, AsyncFill, AsyncSplat
from pyrepro_opt.dialects.stream.regions import AsyncExecute
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.passes.stream.allocation.timepoints import joined
from pyrepro_opt.text import read_document

_WORD_BYTES = 8
_EXECUTABLE = """
stream.executable private @NAME {
  stream.executable.export public @NAME workgroups(%count: index) -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%count)
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @NAME(WORDS, %workload: index, %binding: !stream.binding) {
      %start = arith.constant 0 : index
      %count = iree_tensor_ext.dispatch.workload.ordinal %workload, 0 : index
      %target = stream.binding.subspan %binding[%start] : !stream.binding -> TARGET{%count}
      %empty = tensor.empty(%count) : TENSOR
      %filled = FILL -> TENSOR
      iree_tensor_ext.dispatch.tensor.store %filled, %target, BOX : TENSOR -> TARGET{%count}
      return
    }
  }
}
""".replace("TARGET", "!iree_tensor_ext.dispatch.tensor<writeonly:TENSOR>")
_ONE_WORD = {
    "WORDS": "%pattern: i64",
    "FILL": "linalg.fill ins(%pattern : i64) outs(%empty : TENSOR)",
    "BOX": "offsets = [0], sizes = [%count], strides = [1]",
    "TENSOR": "tensor<?xi64>",
}
_TWO_WORDS = {
    "WORDS": "%low: i64, %high: i64",
    "FILL": """linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
          iterator_types = ["parallel", "parallel"]} outs(%empty : TENSOR) {
        ^bb0(%old: i64):
          %half = linalg.index 1 : index
          %is_low = arith.cmpi eq, %half, %start : index
          %word = arith.select %is_low, %low, %high : i64
          linalg.yield %word : i64
      }""",
    "BOX": "offsets = [0, 0], sizes = [%count, 2], strides = [1, 1]",
    "TENSOR": "tensor<?x2xi64>",
}


def dispatch_instead(op: AsyncSplat | AsyncFill, words: Sequence[Value]) -> AsyncDispatch:
    """It repeats one or two `i64`s, in place of the op's own value."""
    name = f"__builtin_{op.name.rpartition('.')[2]}_i{64 * len(words)}"
    function = op.ancestor(Function)
    assert function is not None and function.block is not None
    if name not in (module := function.block).symbols:
        module.insert(_executable(name, words, op), before=module.first)
    execute = op.ancestor(AsyncExecute)
    host = Builder.before(execute or op)
    length = op.result_size if isinstance(op, AsyncSplat) else op.target_length
    if execute and length.op and length.op.ancestor(AsyncExecute):
        host = Builder.before(op)
    elements = host.create(
        DivUI, lhs=length, rhs=host.index(_WORD_BYTES * len(words)), result=length
    ).result
    if isinstance(op, AsyncFill):
        fields = {
            "resource_operands": [op.target, *words, elements],
            "resource_operand_sizes": [op.target_size],
            "resource_operand_offsets": [op.target_offset],
            "resource_operand_ends": [op.target_end],
            "resource_operand_lengths": [length],
            "result_sizes": [op.target_size],
        }
    else:
        fields = {"resource_operands": [*words, elements], "result_sizes": [length]}
        if op.awaited:
            if execute is None:
                raise op.error(
                    "waits for a timepoint, which only an execution region can do for it"
                )
            execute.set_awaited(joined(Builder.before(execute), execute.awaited + op.awaited))
    dispatch = Builder.before(op).create(
        AsyncDispatch,
        **fields,
        affinity=op.affinity,
        entry_points=(SymbolRef((name, name)),),
        workload=[elements],
        outputs=op.results,
        tied_operands=(0,) if isinstance(op, AsyncFill) else None,
    )
    op.replace_with(dispatch.results)
    return dispatch


def _executable(name: str, words: Sequence[Value], user: Op) -> Op:
    text = _EXECUTABLE.replace("NAME", name)
    for blank, filling in (_TWO_WORDS if words[1:] else _ONE_WORD).items():
        text = text.replace(blank, filling)
    source = Source(name, text)
    executable = read_document(source, implicit_module=False).root
    for op in executable.walk():
        op.location = user.location
    return executable
