from __future__ import annotations

from pyrepro_opt.dialects.arith.casts import ExtUI, TruncI
from pyrepro_opt.dialects.iree_tensor_ext import (
    DispatchTensorLoad,
    DispatchTensorStore,
    DispatchTensorType,
)
from pyrepro_opt.dialects.stream.executable import BindingSubspan
from pyrepro_opt.ir.attributes import Attribute, Type
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import with_element
from pyrepro_opt.passes.stream.encoding.storage import widened
from pyrepro_opt.pipeline import Pass


class EncodeDeviceTensors(Pass, name="iree-stream-encode-device-tensors"):
    """Binds tensors of odd integers, such as `i1` or `i33`, as wide as the host stores them.

    Each load is truncated, and each store extended.
    """

    def run(self, op: Op) -> None:
        for subspan in op.walk(BindingSubspan):
            type = subspan.result.type
            if not isinstance(type, DispatchTensorType):
                continue
            if (stored := widened(type.tensor)) is not type.tensor:
                bound = stored if type.bound is type.tensor else stored.element
                subspan.result.set_type(type.of(access=type.access, bound=bound))
                for user in list(subspan.result.users):
                    _adapt(user, stored.element)


def _adapt(access: Op, element: Type) -> None:
    if isinstance(access, DispatchTensorLoad):
        loaded, narrow, users = access.result, access.result.type, list(access.result.users)
        loaded.set_type(with_element(narrow, element))
        truncated = Builder.after(access).create(TruncI, source=loaded, result=narrow)
        loaded.replace_with(truncated.result, users)
    elif isinstance(access, DispatchTensorStore):
        at, wide = Builder.before(access), with_element(access.value.type, element)
        extended = at.create(ExtUI, source=access.value, result=wide)
        access.value = extended.result
        if (folded := extended.fold()) and isinstance(folded[0], Attribute):
            constant = extended.source.op
            assert constant is not None
            top = Builder(
                constant.results[0].block, constant.results[0].block.first, access.location
            )
            extended.replace_with([top.constant(folded[0])])
            if not constant.results[0].users:
                constant.erase()
    else:
        raise access.error(f"takes a binding whose elements are stored as {element}")
