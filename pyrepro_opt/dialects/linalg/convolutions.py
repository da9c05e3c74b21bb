"""Convolutions. A name gives the layouts of image and filter; `_q` adds their zero points.

The loops are n for the batch, g for groups, c and f for input and output channels, m for a channel
multiplier, d, h and w for the position, and k, i and j for the offset in the window.
"""

from __future__ import annotations

from pyrepro_opt.dialects.linalg.contractions import MultiplyAdd
from pyrepro_opt.dialects.linalg.named import Named, maps_of
from pyrepro_opt.dialects.linalg.structured import Maps
from pyrepro_opt.ir.constants import DenseAttr, wrap
from pyrepro_opt.ir.fields import OptionalProperty
from pyrepro_opt.ir.kinds import Attr
from pyrepro_opt.ir.types import I64

_STEPS = Attr(DenseAttr, "a dense constant")


class Windowed(Named):
    """Slides a window over an image. Strides and dilations are 1 unless given."""

    strides = OptionalProperty(_STEPS)
    dilations = OptionalProperty(_STEPS)

    def loop_maps(self) -> Maps:
        return maps_of(self.indexing, self._steps(self.strides), self._steps(self.dilations))

    def _steps(self, given: DenseAttr | None) -> tuple[int, ...]:
        count = self.indexing.count("(")
        if given is None:
            return (1,) * count
        if given.type.element is not I64 or given.type.shape != (count,):
            raise self.error(f"needs strides and dilations of {count} i64, not {given.type}")
        steps = tuple([wrap(bits, I64) for bits in given.bits()])
        return steps * count if given.is_splat else steps


class Convolution(Windowed, MultiplyAdd):
    pass


class Conv1D(MultiplyAdd, name="linalg.conv_1d"):
    """A 1-D convolution with no batch and no channels."""

    indexing = "wj: (wj), j -> w"


class Conv2D(MultiplyAdd, name="linalg.conv_2d"):
    """A 2-D convolution with no batch and no channels."""

    indexing = "hwij: (hi)(wj), ij -> hw"


class Conv3D(MultiplyAdd, name="linalg.conv_3d"):
    """A 3-D convolution with no batch and no channels."""

    indexing = "dhwkij: (dk)(hi)(wj), kij -> dhw"


class Conv1DNwcWcf(Convolution, name="linalg.conv_1d_nwc_wcf"):
    """A 1-D convolution of an NWC image with a WCF filter."""

    indexing = "nwfjc: n(wj)c, jcf -> nwf"


class Conv1DNcwFcw(Convolution, name="linalg.conv_1d_ncw_fcw"):
    """A 1-D convolution of an NCW image with an FCW filter."""

    indexing = "nfwcj: nc(wj), fcj -> nfw"


class Conv2DNhwcHwcf(Convolution, name="linalg.conv_2d_nhwc_hwcf"):
    """A 2-D convolution of an NHWC image with an HWCF filter."""

    indexing = "nhwfijc: n(hi)(wj)c, ijcf -> nhwf"


class Conv2DNhwcHwcfQ(Convolution, name="linalg.conv_2d_nhwc_hwcf_q"):
    """A quantized 2-D convolution of an NHWC image with an HWCF filter."""

    indexing = "nhwfijc: n(hi)(wj)c, ijcf, _, _ -> nhwf"


class Conv2DNhwcFhwc(Convolution, name="linalg.conv_2d_nhwc_fhwc"):
    """A 2-D convolution of an NHWC image with an FHWC filter."""

    indexing = "nhwfijc: n(hi)(wj)c, fijc -> nhwf"


class Conv2DNhwcFhwcQ(Convolution, name="linalg.conv_2d_nhwc_fhwc_q"):
    """A quantized 2-D convolution of an NHWC image with an FHWC filter."""

    indexing = "nhwfijc: n(hi)(wj)c, fijc, _, _ -> nhwf"


class Conv2DNchwFchw(Convolution, name="linalg.conv_2d_nchw_fchw"):
    """A 2-D convolution of an NCHW image with an FCHW filter."""

    indexing = "nfhwcij: nc(hi)(wj), fcij -> nfhw"


class Conv2DNchwFchwQ(Convolution, name="linalg.conv_2d_nchw_fchw_q"):
    """A quantized 2-D convolution of an NCHW image with an FCHW filter."""

    indexing = "nfhwcij: nc(hi)(wj), fcij, _, _ -> nfhw"


class Conv2DNgchwFgchw(Convolution, name="linalg.conv_2d_ngchw_fgchw"):
    """A 2-D grouped convolution of an NGCHW image with an FGCHW filter."""

    indexing = "ngfhwcij: ngc(hi)(wj), fgcij -> ngfhw"


class Conv2DNgchwGfchw(Convolution, name="linalg.conv_2d_ngchw_gfchw"):
    """A 2-D grouped convolution of an NGCHW image with a GFCHW filter."""

    indexing = "ngfhwcij: ngc(hi)(wj), gfcij -> ngfhw"


class Conv2DNgchwGfchwQ(Convolution, name="linalg.conv_2d_ngchw_gfchw_q"):
    """A quantized 2-D grouped convolution of an NGCHW image with a GFCHW filter."""

    indexing = "ngfhwcij: ngc(hi)(wj), gfcij, _, _ -> ngfhw"


class Conv2DNhwgcGfhwc(Convolution, name="linalg.conv_2d_nhwgc_gfhwc"):
    """A 2-D grouped convolution of an NHWGC image with a GFHWC filter."""

    indexing = "nhwgfijc: n(hi)(wj)gc, gfijc -> nhwgf"


class Conv2DNhwgcGfhwcQ(Convolution, name="linalg.conv_2d_nhwgc_gfhwc_q"):
    """A quantized 2-D grouped convolution of an NHWGC image with a GFHWC filter."""

    indexing = "nhwgfijc: n(hi)(wj)gc, gfijc, _, _ -> nhwgf"


class Conv3DNdhwcDhwcf(Convolution, name="linalg.conv_3d_ndhwc_dhwcf"):
    """A 3-D convolution of an NDHWC image with a DHWCF filter."""

    indexing = "ndhwfkijc: n(dk)(hi)(wj)c, kijcf -> ndhwf"


class Conv3DNdhwcDhwcfQ(Convolution, name="linalg.conv_3d_ndhwc_dhwcf_q"):
    """A quantized 3-D convolution of an NDHWC image with a DHWCF filter."""

    indexing = "ndhwfkijc: n(dk)(hi)(wj)c, kijcf, _, _ -> ndhwf"


class Conv3DNcdhwFcdhw(Convolution, name="linalg.conv_3d_ncdhw_fcdhw"):
    """A 3-D convolution of an NCDHW image with an FCDHW filter."""

    indexing = "nfdhwckij: nc(dk)(hi)(wj), fckij -> nfdhw"


class DepthwiseConv1DNwcWc(Convolution, name="linalg.depthwise_conv_1d_nwc_wc"):
    """A 1-D depthwise convolution of an NWC image with a WC filter."""

    indexing = "nwcj: n(wj)c, jc -> nwc"


class DepthwiseConv1DNcwCw(Convolution, name="linalg.depthwise_conv_1d_ncw_cw"):
    """A 1-D depthwise convolution of an NCW image with a CW filter."""

    indexing = "nwcj: nc(wj), cj -> ncw"


class DepthwiseConv1DNwcWcm(Convolution, name="linalg.depthwise_conv_1d_nwc_wcm"):
    """A 1-D depthwise convolution of an NWC image with a WCM filter."""

    indexing = "nwcmj: n(wj)c, jcm -> nwcm"


class DepthwiseConv2DNhwcHwc(Convolution, name="linalg.depthwise_conv_2d_nhwc_hwc"):
    """A 2-D depthwise convolution of an NHWC image with an HWC filter."""

    indexing = "nhwcij: n(hi)(wj)c, ijc -> nhwc"


class DepthwiseConv2DNhwcHwcQ(Convolution, name="linalg.depthwise_conv_2d_nhwc_hwc_q"):
    """A quantized 2-D depthwise convolution of an NHWC image with an HWC filter."""

    indexing = "nhwcij: n(hi)(wj)c, ijc, _, _ -> nhwc"


class DepthwiseConv2DNchwChw(Convolution, name="linalg.depthwise_conv_2d_nchw_chw"):
    """A 2-D depthwise convolution of an NCHW image with a CHW filter."""

    indexing = "nhwcij: nc(hi)(wj), cij -> nchw"


class DepthwiseConv2DNhwcHwcm(Convolution, name="linalg.depthwise_conv_2d_nhwc_hwcm"):
    """A 2-D depthwise convolution of an NHWC image with an HWCM filter."""

    indexing = "nhwcmij: n(hi)(wj)c, ijcm -> nhwcm"


class DepthwiseConv2DNhwcHwcmQ(Convolution, name="linalg.depthwise_conv_2d_nhwc_hwcm_q"):
    """A quantized 2-D depthwise convolution of an NHWC image with an HWCM filter."""

    indexing = "nhwcmij: n(hi)(wj)c, ijcm, _, _ -> nhwcm"


class DepthwiseConv3DNdhwcDhwc(Convolution, name="linalg.depthwise_conv_3d_ndhwc_dhwc"):
    """A 3-D depthwise convolution of an NDHWC image with a DHWC filter."""

    indexing = "ndhwkijc: n(dk)(hi)(wj)c, kijc -> ndhwc"


class DepthwiseConv3DNcdhwCdhw(Convolution, name="linalg.depthwise_conv_3d_ncdhw_cdhw"):
    """A 3-D depthwise convolution of an NCDHW image with a CDHW filter."""

    indexing = "ndhwkijc: nc(dk)(hi)(wj), ckij -> ncdhw"


class DepthwiseConv3DNdhwcDhwcm(Convolution, name="linalg.depthwise_conv_3d_ndhwc_dhwcm"):
    """A 3-D depthwise convolution of an NDHWC image with a DHWCM filter."""

    indexing = "ndhwmkijc: n(dk)(hi)(wj)c, kijcm -> ndhwcm"
