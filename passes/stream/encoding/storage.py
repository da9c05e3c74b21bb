"""How many bits a tensor's elements take in memory."""

from __future__ import annotations

from pyrepro_opt.dialects.iree_encoding import PackedStorage, is_identity
from pyrepro_opt.dialects.util.storage import BYTE, stored_bits
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.diagnostics import NOWHERE, IRError
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.tuples import NamedTuple
from pyrepro_opt.ir.types import IntegerType, TensorType


def widened(tensor: TensorType) -> TensorType:
    """The same tensor with integers as wide as they are stored."""
    element, bits = tensor.element, stored_bits(tensor)
    if not isinstance(element, IntegerType) or bits in (None, element.width):
        return tensor
    return tensor.with_element(IntegerType(bits or 0, element.sign))


def needs_code_generator(op: Op, type: Type) -> IRError:
    """The type is shown without its encoding, which may take a thousand characters."""
    plain = TensorType(type.shape, type.element) if isinstance(type, TensorType) else type
    error = op.error(f"takes {plain} in a layout that only the target's code generator knows")
    return error.note(NOWHERE, "pyrepro-compile takes such a model, and has IREE resolve layouts")


class TensorStorage(NamedTuple):
    """A tensor whose elements lie back to back, in row-major order."""

    tensor: TensorType
    bits: int

    @staticmethod
    def of(op: Op, type: Type) -> TensorStorage:
        """Raises at `op` for a type that has no such layout."""
        if not isinstance(type, TensorType):
            raise op.error(f"needs a ranked tensor, not {type}")
        if not (is_identity(type.encoding) or isinstance(type.encoding, PackedStorage)):
            raise needs_code_generator(op, type)
        if (bits := stored_bits(type)) is None:
            raise op.error(f"takes {type}, whose elements have no size")
        return TensorStorage(type, bits)

    @property
    def is_packed(self) -> bool:
        return self.bits < BYTE
