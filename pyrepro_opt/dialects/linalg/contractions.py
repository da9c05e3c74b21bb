"""Sums of products: matrix multiplications and their kin."""

from __future__ import annotations

from pyrepro_opt.dialects.linalg.named import Casting, Named, Remappable
from pyrepro_opt.dialects.linalg.scalars import Scalars
from pyrepro_opt.dialects.linalg.structured import Maps
from pyrepro_opt.ir.affine import AffineMap, Variable
from pyrepro_opt.ir.caches import attribute_memo
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.types import FloatType

_sound_maps: set[tuple[type, Maps]] = attribute_memo(set())


class MultiplyAdd(Named):
    """Adds the product of two inputs to the output. Two more inputs are their zero points."""

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        *inputs, total = elements
        scalars.is_unsigned = isinstance(self, Casting) and self.cast == "cast_unsigned"
        factors = [self.factor(scalars, inputs, side, total) for side in (0, 1)]
        return scalars.apply("add", total, scalars.apply("mul", *factors))

    def factor(self, scalars: Scalars, inputs: list[Value], side: int, total: Value) -> Value:
        value, *zero = [scalars.cast(each, total.type) for each in inputs[side::2]]
        return scalars.apply("sub", value, *zero) if zero else value


class Contraction(Remappable, MultiplyAdd, Casting):
    def verify(self) -> None:
        super().verify()
        maps = self.loop_maps()
        if (type(self), maps) not in _sound_maps:
            self._verify_maps(maps)
            _sound_maps.add((type(self), maps))

    def _verify_maps(self, maps: Maps) -> None:
        used = [self._loops_of(index, maps[index]) for index in self.factor_positions()]
        result = self._loops_of(len(maps) - 1, maps[-1])
        if usual := self.usual_maps():
            for index, loops in enumerate([*used, result]):
                if not loops <= self._loops_of(index, usual[index]) or not loops:
                    raise self.error(f"cannot index operand #{index} with {maps[index]}")
            if len(result) != len(usual[-1].results):
                raise self.error(f"cannot broadcast its output, as {maps[-1]} does")
        elif stray := (used[0] ^ used[1]) - result | result - used[0] - used[1]:
            raise self.error(f"uses loop d{min(stray)} in only one operand")
        if not used[0] & used[1] - result:
            raise self.error("needs a loop that both inputs use and the output does not")

    def factor_positions(self) -> tuple[int, int]:
        return 0, 1

    def _loops_of(self, operand: int, map: AffineMap) -> set[int]:
        loops = {index.position for index in map.results if isinstance(index, Variable)}
        if len(loops) < len(map.results):
            raise self.error(f"must index operand #{operand} with distinct loops, not with {map}")
        return loops


class Contract(Contraction, name="linalg.contract"):
    """Sums products over the loops that its maps leave out of the output."""

    input_count = 2


class ScaledContract(Contraction, name="linalg.scaled_contract"):
    """A contraction whose two inputs are each followed by their scales."""

    input_count = 4

    def factor_positions(self) -> tuple[int, int]:
        return 0, 2

    def factor(self, scalars: Scalars, inputs: list[Value], side: int, total: Value) -> Value:
        value, scale = inputs[2 * side : 2 * side + 2]
        if (
            isinstance(value.type, FloatType)
            and isinstance(scale.type, FloatType)
            and value.type is not total.type
        ):
            return scalars.emit("arith.scaling_extf", [value, scale], total.type)
        return scalars.apply(
            "mul", scalars.cast(value, total.type), scalars.cast(scale, total.type)
        )


class Matmul(Contraction, name="linalg.matmul"):
    """Adds the product of two matrices to the output."""

    indexing = "mnk: mk, kn -> mn"


class BatchMatmul(Contraction, name="linalg.batch_matmul"):
    """A matrix product for each item of a batch."""

    indexing = "bmnk: bmk, bkn -> bmn"


class BatchReduceMatmul(Contraction, name="linalg.batch_reduce_matmul"):
    """The sum of a batch of matrix products."""

    indexing = "bmnk: bmk, bkn -> mn"


class MatmulTransposeA(MultiplyAdd, Casting, name="linalg.matmul_transpose_a"):
    """A matrix product whose left input is stored transposed."""

    indexing = "mnk: km, kn -> mn"


class MatmulTransposeB(MultiplyAdd, Casting, name="linalg.matmul_transpose_b"):
    """A matrix product whose right input is stored transposed."""

    indexing = "mnk: mk, nk -> mn"


class BatchMatmulTransposeA(MultiplyAdd, name="linalg.batch_matmul_transpose_a"):
    """A batch of matrix products whose left inputs are stored transposed."""

    indexing = "bmnk: bkm, bkn -> bmn"


class BatchMatmulTransposeB(MultiplyAdd, name="linalg.batch_matmul_transpose_b"):
    """A batch of matrix products whose right inputs are stored transposed."""

    indexing = "bmnk: bmk, bnk -> bmn"


class QuantizedMatmul(MultiplyAdd, name="linalg.quantized_matmul"):
    """A matrix product, with a zero point taken off each input."""

    indexing = "mnk: mk, kn, _, _ -> mn"


class QuantizedBatchMatmul(MultiplyAdd, name="linalg.quantized_batch_matmul"):
    """A batch of matrix products, with a zero point taken off each input."""

    indexing = "bmnk: bmk, bkn, _, _ -> bmn"


class Mmt4d(MultiplyAdd, name="linalg.mmt4d"):
    """A product of tiled matrices, the right one transposed."""

    indexing = "mnkxyz: mkxz, nkyz -> mnxy"


class BatchMmt4d(MultiplyAdd, name="linalg.batch_mmt4d"):
    """A batch of products of tiled matrices, the right ones transposed."""

    indexing = "bmnkxyz: bmkxz, bnkyz -> bmnxy"


class Matvec(MultiplyAdd, name="linalg.matvec"):
    """A matrix times a vector."""

    indexing = "mk: mk, k -> m"


class Vecmat(MultiplyAdd, name="linalg.vecmat"):
    """A vector times a matrix."""

    indexing = "nk: k, kn -> n"


class BatchMatvec(MultiplyAdd, name="linalg.batch_matvec"):
    """A matrix times a vector, for each item of a batch."""

    indexing = "bmk: bmk, bk -> bm"


class BatchVecmat(MultiplyAdd, name="linalg.batch_vecmat"):
    """A vector times a matrix, for each item of a batch."""

    indexing = "bnk: bk, bkn -> bn"


class Dot(MultiplyAdd, name="linalg.dot"):
    """The inner product of two vectors."""

    indexing = "k: k, k -> _"
