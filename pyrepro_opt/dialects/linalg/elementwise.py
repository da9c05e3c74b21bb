"""Named ops that compute each element of the output on its own."""

from __future__ import annotations

from pyrepro_opt.dialects.linalg.destination import shape_of
from pyrepro_opt.dialects.linalg.named import Casting, Named
from pyrepro_opt.dialects.linalg.scalars import Scalars
from pyrepro_opt.dialects.linalg.structured import Maps, scalar_type
from pyrepro_opt.ir.affine import AffineMap
from pyrepro_opt.ir.caches import attribute_cache
from pyrepro_opt.ir.graph import Value


@attribute_cache
def _pointwise_maps(*ranks: int) -> Maps:
    return tuple([AffineMap.picking(ranks[-1], range(rank and ranks[-1])) for rank in ranks])


class Pointwise(Named):
    """Each input has the shape of the output, or is one scalar for all of it."""

    def loop_maps(self) -> Maps:
        return _pointwise_maps(*[len(shape_of(value)) for value in self.operands])

    @property
    def loop_count(self) -> int:
        return len(shape_of(self.operands[-1]))


class Copy(Pointwise, Casting, name="linalg.copy"):
    """Copies the input, cast to the type of the output."""

    input_count = 1

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        return self.casts(scalars, *elements)[0]


class Fill(Pointwise, name="linalg.fill"):
    """Sets every element to one scalar."""

    input_count = 1

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        return scalars.cast(elements[0], elements[1].type)

    def verify(self) -> None:
        super().verify()
        if scalar_type(type := self.inputs[0].type) is not type:
            raise self.error(f"fills with a scalar, not with {type}")
