import pytest

from pyrepro_opt import parse, to_text
from pyrepro_opt.ir.effects import (
    HOST,
    Allocate,
    Bytes,
    Elements,
    Free,
    Read,
    StridedElements,
    View,
    Write,
)

HEAD = "func.func @f(%m: memref<4x8xf32>, %bytes: memref<?xi8>, %i: index, %f: f32)"


def only_op(text):
    function = parse(f"{HEAD} {{\n{text}\nreturn\n}}").root.walk()[1]
    return function.body.entry.first, *function.body.entry.arguments


@pytest.mark.parametrize(
    ("text", "part"),
    [
        (
            "subview %m[1, %i] [1, 4] [1, 2]"
            " : memref<4x8xf32> to memref<4xf32, strided<[2], offset: ?>>",
            lambda i: Elements((1, i), (1, 4), (1, 2)),
        ),
        ("view %bytes[%i][] : memref<?xi8> to memref<2x3xf16>", lambda i: Bytes(i, 12)),
        ("view %bytes[%i][%i] : memref<?xi8> to memref<?xf16>", lambda i: Bytes(i)),
        (
            "reinterpret_cast %m to offset: [0], sizes: [%i], strides: [1]"
            " : memref<4x8xf32> to memref<?xf32>",
            lambda i: StridedElements(0, (i,), (1,)),
        ),
        ("cast %m : memref<4x8xf32> to memref<*xf32>", lambda i: None),
        ("collapse_shape %m [[0, 1]] : memref<4x8xf32> into memref<32xf32>", lambda i: None),
        ("assume_alignment %m, 4 : memref<4x8xf32>", lambda i: None),
    ],
)
def test_a_view_says_what_it_covers(text, part):
    op, _, _, i, _ = only_op(f"%0 = memref.{text}")
    assert list(op.effects()) == [View(op.results[0], op.operands[0], part(i))]


def test_an_access_is_one_element():
    op, m, _, i, _ = only_op("memref.store %f, %m[%i, %i] : memref<4x8xf32>")
    (effect,) = op.effects()
    assert isinstance(effect, Write)
    assert effect == (m, Elements((i, i), (1, 1), (1, 1)), HOST)


def test_a_computed_subscript_may_be_anywhere_on_its_axis():
    op, m, _, i, _ = only_op("%0 = affine.load %m[%i, %i * 2] : memref<4x8xf32>")
    (effect,) = op.effects()
    assert isinstance(effect, Read)
    assert effect == (m, Elements((i, 0), (1, 8), (1, 1)), HOST)


def test_lifetime():
    op, *_ = only_op("%0 = memref.alloc() : memref<f32>\nmemref.dealloc %0 : memref<f32>")
    assert [type(each) for each in (*op.effects(), *op.next.effects())] == [Allocate, Free]


def test_the_strides_tell_which_axis_a_subview_drops():
    text = "%0 = memref.subview %m[0, 0] [1, 1] [1, 1] : memref<4x8xf32> to memref<1xf32, {}>"
    assert only_op(text.format("strided<[1]>"))[0].dropped_axes == [0]
    assert only_op(text.format("strided<[8]>"))[0].dropped_axes == [1]


@pytest.mark.parametrize(
    "line",
    [
        "%alloc = memref.alloc() alignment = 64 : memref<f32>",
        "%alloc = memref.alloc() {alignment = 64 : i64} : memref<f32>",
        "%0 = memref.load %arg0[%arg2, %arg2] nontemporal(true) : memref<4x8xf32>",
        "%0 = memref.load %arg0[%arg2, %arg2] {nontemporal = true} : memref<4x8xf32>",
        "%assume_align = memref.assume_alignment %arg0, 4 : memref<4x8xf32>",
        "memref.assume_alignment %arg0, 4 : memref<4x8xf32>",
    ],
)
def test_each_version_keeps_its_spelling(line):
    text = line.replace("%arg0", "%m").replace("%arg2", "%i")
    assert f"    {line}\n" in to_text(parse(f"{HEAD} {{\n{text}\nreturn\n}}"))


def test_subscripts_that_differ_only_in_names_are_read_apart():
    load = "affine.load %m[%i, {}] : memref<4x8xf32>"
    lines = [f"%{n} = {load.format(name)}" for n, name in enumerate(["%i", "%j", "%i"])]
    op, *_ = only_op("\n".join(["%j = arith.constant 1 : index", *lines]))
    assert [each.map.dims for each in op.block.ops[1:-1]] == [1, 2, 1]
