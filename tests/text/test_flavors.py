"""One declaration serves the two versions of MLIR."""

import pytest

KERNEL = "hivm.hir.pipe_barrier[<PIPE_ALL>]\n"


def function(body):
    return f"func.func @f(%m: memref<f32>, %x: f32) {{\n{body}\nreturn\n}}"


@pytest.mark.parametrize(
    ("body", "flags", "printed"),
    [
        ("%0 = memref.alloc() alignment = 64 : memref<f32>", [], "alloc() alignment = 64"),
        ("%0 = memref.alloc() {alignment = 64} : memref<f32>", [], "{alignment = 64 : i64}"),
        (KERNEL + "%0 = memref.alloc() alignment = 8 : memref<f32>", [], "{alignment = 8 : i64}"),
        (
            "%0 = memref.alloc() {alignment = 64} : memref<f32>",
            ["--mlir-flavor=newer"],
            "alloc() alignment = 64",
        ),
        (
            "%0 = memref.alloc() alignment = 8 : memref<f32>\n"
            "linalg.exp ins(%m : memref<f32>) outs(%0 : memref<f32>)",
            [],
            "{alignment = 8 : i64}",
        ),
    ],
)
def test_file_prints_in_one_version(opt, body, flags, printed):
    assert printed in opt(*flags, text=function(body)).stdout


@pytest.mark.parametrize(("context", "number"), [("", 5), (KERNEL, 13)])
def test_enum_is_numbered_as_its_version_does(opt, context, number):
    body = f"%0 = memref.atomic_rmw maxnumf %x, %m[] : (f32, memref<f32>) -> f32\n{context}"
    generic = opt("--mlir-print-op-generic", text=function(body)).stdout
    assert f"kind = {number} : i64" in generic
    assert "atomic_rmw maxnumf" in opt(text=generic).stdout
