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


@pytest.mark.parametrize(("flavor", "name"), [("older", "%0 = "), ("newer", "")])
def test_assume_alignment_has_a_result_only_in_the_newer(opt, flavor, name):
    body = f"{name}memref.assume_alignment %m, 4 : memref<f32>\n"
    body += f"memref.store %x, {'%0' if name else '%m'}[] : memref<f32>"
    printed = opt(f"--mlir-flavor={flavor}", text=function(body)).stdout
    assert ("= memref.assume_alignment" in printed) == (flavor == "newer")
    assert "assume_alignment %arg0, 4" in printed and "store %arg1, %arg0[]" in printed


@pytest.mark.parametrize(
    ("context", "value", "status"),
    [
        (KERNEL, "dense<1> : tensor<2xui8>", 0),
        ("", "dense<1> : tensor<2xui8>", 1),
        (KERNEL, "1 : ui8", 1),
    ],
)
def test_only_the_older_has_constants_with_signed_elements(opt, context, value, status):
    assert opt(text=function(f"%0 = arith.constant {value}\n{context}")).exit_code == status
