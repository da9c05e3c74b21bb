from __future__ import annotations

from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.dialects.arith.integers import DivUI
from pyrepro_opt.dialects.stream.async_ops import AsyncDispatch, AsyncFill, AsyncSplat
from pyrepro_opt.dialects.stream.regions import AsyncExecute
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.graph import Block
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I64
from pyrepro_opt.passes.stream.allocation.timepoints import joined
from pyrepro_opt.pipeline import Pass, count
from pyrepro_opt.text import read_document

_PATTERN_BYTES = 8
_EXECUTABLE = """
stream.executable private @NAME {
  stream.executable.export public @NAME workgroups(%count: index) -> (index, index, index) {
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice(%count)
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @NAME(%pattern: i64, %workload: index, %binding: !stream.binding) {
      %start = arith.constant 0 : index
      %count = iree_tensor_ext.dispatch.workload.ordinal %workload, 0 : index
      %target = stream.binding.subspan %binding[%start] : !stream.binding -> TARGET{%count}
      %empty = tensor.empty(%count) : tensor<?xi64>
      %filled = linalg.fill ins(%pattern : i64) outs(%empty : tensor<?xi64>) -> tensor<?xi64>
      iree_tensor_ext.dispatch.tensor.store %filled, %target, offsets = [0], sizes = [%count],
          strides = [1] : tensor<?xi64> -> TARGET{%count}
      return
    }
  }
}
""".replace("TARGET", "!iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xi64>>")


class MaterializeBuiltins(Pass, name="iree-stream-materialize-builtins"):
    """Turns 64-bit splats and fills, which devices have no command for, into dispatches."""

    def run(self, op: Op) -> None:
        for function in host_functions(op):
            for each in function.walk():
                if isinstance(each, (AsyncSplat, AsyncFill)) and each.value.type is I64:
                    assert function.block is not None
                    _dispatch_instead(each, function.block)
                    count("dispatches")


def _dispatch_instead(op: AsyncSplat | AsyncFill, module: Block) -> None:
    name = f"__builtin_{op.name.rpartition('.')[2]}_i64"
    if name not in module.symbols:
        module.insert(_executable(name, op), before=module.first)
    execute = op.ancestor(AsyncExecute)
    host = Builder.before(execute or op)
    length = op.result_size if isinstance(op, AsyncSplat) else op.target_length
    if execute and length.op and length.op.ancestor(AsyncExecute):
        host = Builder.before(op)
    elements = host.create(DivUI, lhs=length, rhs=host.index(_PATTERN_BYTES), result=length).result
    if isinstance(op, AsyncFill):
        fields = {
            "resource_operands": [op.target, op.value, elements],
            "resource_operand_sizes": [op.target_size],
            "resource_operand_offsets": [op.target_offset],
            "resource_operand_ends": [op.target_end],
            "resource_operand_lengths": [length],
            "result_sizes": [op.target_size],
        }
    else:
        fields = {"resource_operands": [op.value, elements], "result_sizes": [length]}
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


def _executable(name: str, user: Op) -> Op:
    source = Source(name, _EXECUTABLE.replace("NAME", name))
    executable = read_document(source, implicit_module=False).root
    for op in executable.walk():
        op.location = user.location
    return executable
