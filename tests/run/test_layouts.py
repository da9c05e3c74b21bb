"""A dispatch's loads and stores follow the layout that their type states."""

import numpy as np
import pytest

from pyrepro_opt import IRError, load, parse

PROGRAM = """
#layout = #iree_encoding.layout<[LAYOUT]>
!plain = tensor<3x4xi32>
!tiled = tensor<3x4xi32, #layout>
!from = !iree_tensor_ext.dispatch.tensor<readonly:!plain>
!to = !iree_tensor_ext.dispatch.tensor<writeonly:!tiled>
stream.executable private @e {
  stream.executable.export public @f
  builtin.module {
    func.func @f(%a: !stream.binding, %b: !stream.binding) {
      %c0 = arith.constant 0 : index
      %from = stream.binding.subspan %a[%c0] : !stream.binding -> !from
      %to = stream.binding.subspan %b[%c0] : !stream.binding -> !to
      %x = iree_tensor_ext.dispatch.tensor.load %from, offsets = [0, 0], sizes = [3, 4],
          strides = [1, 1] : !from -> !plain
      %y = iree_encoding.set_encoding %x : !plain -> !tiled
      iree_tensor_ext.dispatch.tensor.store %y, %to, offsets = [0, 0], sizes = [3, 4],
          strides = [1, 1] : !tiled -> !to
      return
    }
  }
}
util.func public @main(%view: !hal.buffer_view) -> !hal.buffer_view {
  %c0 = arith.constant 0 : index
  %n = arith.constant 48 : index
  %m = arith.constant 64 : index
  %x = stream.tensor.import %view : !hal.buffer_view -> !plain in !stream.resource<external>{%n}
  %y = stream.async.dispatch @e::@f(%x[%c0 to %n for %n])
      : (!stream.resource<external>{%n}) -> !stream.resource<external>{%m}
  %z = stream.tensor.export %y : tensor<16xi32> in !stream.resource<external>{%m}
      -> !hal.buffer_view
  util.return %z : !hal.buffer_view
}
"""
SWIZZLE = (
    'swizzle = {expandShape = [[["CrossThread", 2 : i16, 1 : i8]], '
    '[["Internal", 2 : i16], ["Internal", 2 : i16]]], permutation = [2, 0, 1]}'
)
PAD = -1
"""What fresh memory holds."""


def tiled(axes, sizes, more):
    info = f"innerDimsPos = {axes}, innerTileSizes = {sizes}, {more}"
    return f"#iree_cpu.cpu_encoding_resolver<configuration = {{encoding_info = {{{info}}}}}>"


def stored(layout):
    program = load(parse(PROGRAM.replace("LAYOUT", layout)))
    return program.call("main", np.arange(12, dtype=np.int32).reshape(3, 4)).results[0].tolist()


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        (tiled([0, 1], [2, 2], "outerDimsPerm = [0, 1]"),
         [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, PAD, PAD, 10, 11, PAD, PAD]),
        (tiled([1, 0], [2, 2], "outerDimsPerm = [1, 0]"),
         [0, 4, 1, 5, 8, PAD, 9, PAD, 2, 6, 3, 7, 10, PAD, 11, PAD]),
        (tiled([0, 1], [2, 4], SWIZZLE),
         [0, 2, 4, 6, 1, 3, 5, 7, 8, 10, PAD, PAD, 9, 11, PAD, PAD]),
        ("#iree_encoding.padding<[0, 1]>",
         [0, 1, 2, 3, PAD, 4, 5, 6, 7, PAD, 8, 9, 10, 11, PAD, PAD]),
    ],
)  # fmt: skip
def test_a_store_lays_elements_out(layout, expected):
    assert stored(layout) == expected


def test_padding_needs_room():
    with pytest.raises(IRError, match="128"):
        stored(tiled([0], [8], "outerDimsPerm = [0, 1]"))


def test_scalable_tiles_are_refused():
    with pytest.raises(IRError, match="only a code generator knows"):
        stored(tiled([0], [2], "scalableTiles = [true]"))
