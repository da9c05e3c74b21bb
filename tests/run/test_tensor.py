import numpy as np
import pytest

from pyrepro_opt import IRError, load, parse, transform

X = np.arange(12, dtype=np.int32).reshape(3, 4)
T = "tensor<?x?xi32>"
YIELD_INDEX = "%v = arith.index_cast {} : index to i32\n tensor.yield %v : i32"


def run(body, type, n=1):
    """The value of `%r`, which must be the same after folding."""
    text = f"""func.func @f(%x: {T}, %n: index) -> {type} {{
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %seven = arith.constant 7 : i32
      {body}
      return %r : {type}
    }}"""
    given = X.copy()
    (result,) = load(parse(text)).call("f", given, n).results
    (folded,) = load(transform(parse(text), "canonicalize")).call("f", given, n).results
    np.testing.assert_array_equal(folded, result, strict=True)
    np.testing.assert_array_equal(given, X)
    return result.tolist()


@pytest.mark.parametrize(
    ("body", "type", "expected"),
    [
        (f"%r = tensor.extract %x[%n, %c2] : {T}", "i32", 6),
        (f"%r = tensor.dim %x, %n : {T}", "index", 4),
        (f"%r = tensor.rank %x : {T}", "index", 2),
        ("%r = tensor.splat %seven[%c2] : tensor<?xi32>", "tensor<?xi32>", [7, 7]),
        ("%r = tensor.from_elements %n, %c2 : tensor<2x1xindex>", "tensor<2x1xindex>", [[1], [2]]),
        (
            f"%r = tensor.extract_slice %x[%n, 3] [1, 2] [1, -3] : {T} to tensor<2xi32>",
            "tensor<2xi32>",
            [7, 4],
        ),
        (
            f"%r = tensor.extract_slice %x[%n, 1] [1, 1] [1, 1] : {T} to tensor<i32>",
            "tensor<i32>",
            5,
        ),
        (
            "%s = tensor.splat %seven : tensor<2xi32>\n"
            f"%r = tensor.insert_slice %s into %x[0, %n] [2, 1] [2, 1] : tensor<2xi32> into {T}",
            T,
            [[0, 7, 2, 3], [4, 5, 6, 7], [8, 7, 10, 11]],
        ),
        (f"%r = tensor.insert %seven into %x[%c0, %c0] : {T}", T, np.where(X, X, 7).tolist()),
        (f"%r = tensor.concat dim(1) %x, %x : ({T}, {T}) -> {T}", T, np.hstack([X, X]).tolist()),
        (
            f"%flat = tensor.collapse_shape %x [[0, 1]] : {T} into tensor<?xi32>\n"
            "%r = tensor.expand_shape %flat [[0, 1]] output_shape [%c2, 6]"
            " : tensor<?xi32> into tensor<?x6xi32>",
            "tensor<?x6xi32>",
            X.reshape(2, 6).tolist(),
        ),
        (
            "%s = arith.constant dense<12> : tensor<1xi32>\n"
            f"%r = tensor.reshape %x(%s) : ({T}, tensor<1xi32>) -> tensor<?xi32>",
            "tensor<?xi32>",
            [*range(12)],
        ),
        (
            f"%r = tensor.bitcast %x : {T} to tensor<3x4xf32>",
            "tensor<3x4xf32>",
            X.view(np.float32).tolist(),
        ),
        (
            "%r = tensor.pad %x low[%n, 0] high[0, 2] {\n^bb0(%i: index, %j: index):\n"
            f"tensor.yield %seven : i32 }} : {T} to {T}",
            T,
            np.pad(X, [(1, 0), (0, 2)], constant_values=7).tolist(),
        ),
        (
            "%r = tensor.pad %x low[1, 0] high[0, 0] {\n^bb0(%i: index, %j: index):\n"
            f"{YIELD_INDEX.format('%j')} }} : {T} to {T}",
            T,
            [[0, 1, 2, 3], *X.tolist()],
        ),
        (
            "%r = tensor.generate {\n^bb0(%i: index, %j: index):\n"
            "%k = affine.min affine_map<(d0) -> (d0 * 2, 2)>(%j)\n"
            f"%v = tensor.extract %x[%k, %i] : {T}\n tensor.yield %v : i32 }} : tensor<2x3xi32>",
            "tensor<2x3xi32>",
            [[0, 8, 8], [1, 9, 9]],
        ),
        (
            "%r = tensor.generate {\n^bb0(%i: index):\n"
            "%k = affine.for %j = 0 to 2 iter_args(%a = %i) -> index {\n"
            "%b = arith.addi %a, %i : index\n affine.yield %b : index }\n"
            f"{YIELD_INDEX.format('%k')} }} : tensor<3xi32>",
            "tensor<3xi32>",
            [0, 3, 6],
        ),
        (
            f"%s = tensor.cast %x : {T} to tensor<3x4xi32>\n"
            "%at = arith.constant dense<[[3], [0]]> : tensor<2x1xi32>\n"
            "%g = tensor.gather %s[%at] gather_dims([1])"
            " : (tensor<3x4xi32>, tensor<2x1xi32>) -> tensor<2x3x1xi32>\n"
            "%to = arith.constant dense<[[1], [2]]> : tensor<2x1xi32>\n"
            "%r = tensor.scatter %g into %s[%to] scatter_dims([1]) unique"
            " : (tensor<2x3x1xi32>, tensor<3x4xi32>, tensor<2x1xi32>) -> tensor<3x4xi32>",
            "tensor<3x4xi32>",
            X[:, [0, 3, 0, 3]].tolist(),
        ),
        ("%r = affine.apply affine_map<(d0) -> ((d0 - 8) floordiv 2)>(%n)", "index", -4),
        ("%r = affine.max affine_map<(d0) -> (d0 mod 2, -1)>(%c2)", "index", 0),
        (
            "%i = affine.linearize_index [%c2, %n] by (5) : index\n"
            "%a, %r = affine.delinearize_index %i into (3, 4) : index, index",
            "index",
            3,
        ),
        (
            "%r = affine.if affine_set<(d0) : (d0 - 1 == 0, -d0 >= 0)>(%n) -> index {\n"
            "affine.yield %c0 : index } else { affine.yield %c2 : index }",
            "index",
            2,
        ),
        (
            '%r = affine.parallel (%i, %j) = (0, max(%n, 0)) to (3, 4) step (2, 1) reduce ("mins")'
            f" -> i32 {{\n%v = tensor.extract %x[%i, %j] : {T}\n affine.yield %v : i32 }}",
            "i32",
            1,
        ),
    ],
)
def test_computes(body, type, expected):
    assert run(body, type) == expected


@pytest.mark.parametrize(
    ("op", "type", "n", "message"),
    [
        (f"tensor.extract %x[%n, %n] : {T}", "i32", -1, "out of bounds, at index -1 on axis 0"),
        (f"tensor.insert %seven into %x[%n, %n] : {T}", T, 3, "at index 3 on axis 0"),
        (
            f"tensor.extract_slice %x[0, %n] [1, 2] [1, 2] : {T} to tensor<2xi32>",
            "tensor<2xi32>",
            2,
            "at index 4 on axis 1",
        ),
        (
            "tensor.generate %n { ^bb0(%i: index):"
            f" %v = tensor.extract %x[%i, %i] : {T} tensor.yield %v : i32 }} : tensor<?xi32>",
            "tensor<?xi32>",
            4,
            "at index 3 on axis 0",
        ),
        (f"tensor.dim %x, %n : {T}", "index", 2, "asks for axis 2"),
        (f"tensor.cast %x : {T} to tensor<2x?xi32>", "tensor<2x?xi32>", 0, "gives the shape"),
        ("tensor.empty(%n) : tensor<?xi32>", "tensor<?xi32>", -1, "negative size"),
        ("affine.apply affine_map<()[s0] -> (4 mod s0)>()[%n]", "index", 0, "divides by zero"),
    ],
)
def test_a_fault_is_an_error_at_its_op(op, type, n, message):
    with pytest.raises(IRError, match=message) as caught:
        run(f"%r = {op}", type, n)
    assert str(caught.value.diagnostic.location).startswith("<string>:5:")
