"""Memrefs on the host, with no core."""

import numpy as np
import pytest

from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.run.interpreter import RunOptions
from pyrepro_opt.run.program import Program

X = np.arange(24, dtype=np.int8).reshape(2, 3, 4)
T = "memref<2x3x4xi8>"
FLAT = f"%f = memref.collapse_shape %x [[0, 1, 2]] : {T} into memref<24xi8>\n"


def run(module, body, type):
    text = f"""memref.global @g : memref<2xi8> = dense<[7, 8]>
      func.func @f(%x: {T}) -> {type} {{
      {body} {type}
      return %r : {type} }}"""
    return Program(module(text), RunOptions()).call("f", X).results[0].tolist()


@pytest.mark.parametrize(
    ("body", "type", "wanted"),
    [
        (
            f"%r = memref.subview %x[1, 0, 1] [1, 2, 2] [1, 2, 2] : {T} to",
            "memref<2x2xi8, strided<[8, 2], offset: 13>>",
            X[1, ::2, 1::2],
        ),
        (
            f"%r = memref.transpose %x (i, j, k) -> (k, i, j) : {T} to",
            "memref<4x2x3xi8, strided<[1, 12, 4]>>",
            X.transpose(2, 0, 1),
        ),
        (
            f"%r = memref.reinterpret_cast %x to offset: [5], sizes: [3], strides: [7] : {T} to",
            "memref<3xi8, strided<[7], offset: 5>>",
            np.array([5, 12, 19]),
        ),
        (
            FLAT + "%r = memref.expand_shape %f [[0, 1]] output_shape [4, 6] : memref<24xi8> into",
            "memref<4x6xi8>",
            X.reshape(4, 6),
        ),
        (
            FLAT + "%n = arith.constant 20 : index %r = memref.view %f[%n][] : memref<24xi8> to",
            "memref<2xi16>",
            X.ravel()[20:].view(np.int16),
        ),
        (FLAT + "%r = memref.realloc %f : memref<24xi8> to", "memref<2xi8>", np.array([0, 1])),
        ("%r = memref.get_global @g :", "memref<2xi8>", np.array([7, 8])),
        (f"%r = memref.alloc() : {T} memref.copy %x, %r : {T} to", T, X),
    ],
)
def test_view(module, body, type, wanted):
    assert run(module, body, type) == wanted.tolist()


def test_a_freed_buffer_cannot_be_read(module):
    body = f"%r = memref.alloc() : {T} memref.dealloc %r : {T} memref.copy %r, %x : {T} to"
    with pytest.raises(IRError, match="use-after-free"):
        run(module, body, T)
