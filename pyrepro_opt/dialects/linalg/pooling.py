"""Poolings. The second input gives only the shape of the window."""

from __future__ import annotations

from typing import ClassVar

from pyrepro_opt.dialects.linalg.convolutions import Windowed
from pyrepro_opt.dialects.linalg.scalars import Scalars
from pyrepro_opt.ir.graph import Value


class Pooling(Windowed):
    combiner: ClassVar[str]

    def compute(self, scalars: Scalars, *elements: Value) -> Value:
        value, _, total = elements
        scalars.is_unsigned = self.combiner.endswith("unsigned")
        return scalars.apply(self.combiner, total, scalars.cast(value, total.type))


class PoolingNwcSum(Pooling, name="linalg.pooling_nwc_sum"):
    """The sum of each window of an NWC image."""

    indexing = "nwcj: n(wj)c, j -> nwc"
    combiner = "add"


class PoolingNwcMax(Pooling, name="linalg.pooling_nwc_max"):
    """The maximum of each window of an NWC image."""

    indexing = "nwcj: n(wj)c, j -> nwc"
    combiner = "max_signed"


class PoolingNwcMin(Pooling, name="linalg.pooling_nwc_min"):
    """The minimum of each window of an NWC image."""

    indexing = "nwcj: n(wj)c, j -> nwc"
    combiner = "min_signed"


class PoolingNwcMaxUnsigned(Pooling, name="linalg.pooling_nwc_max_unsigned"):
    """The unsigned maximum of each window of an NWC image."""

    indexing = "nwcj: n(wj)c, j -> nwc"
    combiner = "max_unsigned"


class PoolingNwcMinUnsigned(Pooling, name="linalg.pooling_nwc_min_unsigned"):
    """The unsigned minimum of each window of an NWC image."""

    indexing = "nwcj: n(wj)c, j -> nwc"
    combiner = "min_unsigned"


class PoolingNcwSum(Pooling, name="linalg.pooling_ncw_sum"):
    """The sum of each window of an NCW image."""

    indexing = "ncwj: nc(wj), j -> ncw"
    combiner = "add"


class PoolingNcwMax(Pooling, name="linalg.pooling_ncw_max"):
    """The maximum of each window of an NCW image."""

    indexing = "ncwj: nc(wj), j -> ncw"
    combiner = "max_signed"


class PoolingNhwcSum(Pooling, name="linalg.pooling_nhwc_sum"):
    """The sum of each window of an NHWC image."""

    indexing = "nhwcij: n(hi)(wj)c, ij -> nhwc"
    combiner = "add"


class PoolingNhwcMax(Pooling, name="linalg.pooling_nhwc_max"):
    """The maximum of each window of an NHWC image."""

    indexing = "nhwcij: n(hi)(wj)c, ij -> nhwc"
    combiner = "max_signed"


class PoolingNhwcMin(Pooling, name="linalg.pooling_nhwc_min"):
    """The minimum of each window of an NHWC image."""

    indexing = "nhwcij: n(hi)(wj)c, ij -> nhwc"
    combiner = "min_signed"


class PoolingNhwcMaxUnsigned(Pooling, name="linalg.pooling_nhwc_max_unsigned"):
    """The unsigned maximum of each window of an NHWC image."""

    indexing = "nhwcij: n(hi)(wj)c, ij -> nhwc"
    combiner = "max_unsigned"


class PoolingNhwcMinUnsigned(Pooling, name="linalg.pooling_nhwc_min_unsigned"):
    """The unsigned minimum of each window of an NHWC image."""

    indexing = "nhwcij: n(hi)(wj)c, ij -> nhwc"
    combiner = "min_unsigned"


class PoolingNchwSum(Pooling, name="linalg.pooling_nchw_sum"):
    """The sum of each window of an NCHW image."""

    indexing = "nchwij: nc(hi)(wj), ij -> nchw"
    combiner = "add"


class PoolingNchwMax(Pooling, name="linalg.pooling_nchw_max"):
    """The maximum of each window of an NCHW image."""

    indexing = "nchwij: nc(hi)(wj), ij -> nchw"
    combiner = "max_signed"


class PoolingNdhwcSum(Pooling, name="linalg.pooling_ndhwc_sum"):
    """The sum of each window of an NDHWC image."""

    indexing = "ndhwckij: n(dk)(hi)(wj)c, kij -> ndhwc"
    combiner = "add"


class PoolingNdhwcMax(Pooling, name="linalg.pooling_ndhwc_max"):
    """The maximum of each window of an NDHWC image."""

    indexing = "ndhwckij: n(dk)(hi)(wj)c, kij -> ndhwc"
    combiner = "max_signed"


class PoolingNdhwcMin(Pooling, name="linalg.pooling_ndhwc_min"):
    """The minimum of each window of an NDHWC image."""

    indexing = "ndhwckij: n(dk)(hi)(wj)c, kij -> ndhwc"
    combiner = "min_signed"
