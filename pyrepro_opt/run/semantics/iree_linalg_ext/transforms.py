"""Fourier stages and grouped matrix products."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyrepro_opt.dialects.iree_linalg_ext.transforms import Fft, GroupMatmul
from pyrepro_opt.numerics.arrays import Array
from pyrepro_opt.run.interpreter import Frame
from pyrepro_opt.run.loops.reduce import contract, widened
from pyrepro_opt.run.semantics.linalg import arrays_of, computes


@computes(Fft)
def fft(op: Fft, frame: Frame) -> Sequence[Array]:
    (real, imag), stage = arrays_of(op.outs, frame), frame[op.stage]
    if not 0 < stage < 63 or real.shape[-1] % (1 << stage):
        raise ValueError(f"has no stage {stage} for an axis of size {real.shape[-1]}")
    half = 1 << stage - 1
    signal = (widened(real) + 1j * widened(imag)).reshape(-1, 2, half)
    if op.real_coeff and op.imag_coeff:
        twiddles = (widened(frame[op.real_coeff]) + 1j * widened(frame[op.imag_coeff]))[:half]
    else:
        twiddles = np.exp(-1j * np.pi * np.arange(half) / half)
    even, odd = signal[:, 0], signal[:, 1] * twiddles
    result = np.stack([even + odd, even - odd], axis=1).reshape(real.shape)
    return [result.real.astype(real.dtype), result.imag.astype(imag.dtype)]


@computes(GroupMatmul)
def group_matmul(op: GroupMatmul, frame: Frame) -> Sequence[Array]:
    rows, weights, offsets, base, output = arrays_of(op.operands, frame)
    result, ends = np.array(output), np.maximum(offsets - base, 0)
    for matrix, start, end in zip(weights, [0, *ends], ends, strict=False):
        products = contract(rows[start:end, :, None], matrix[None], [1])[:, 0]
        result[start:end] = products
    return [result]
