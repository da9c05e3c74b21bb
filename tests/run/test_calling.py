import numpy as np
import pytest

from pyrepro_opt import load, parse

SCALE = """
func.func @scale(%x: tensor<2x?xf32>, %n: i8) -> (tensor<2x?xf32>, i8) {
  %y = arith.addf %x, %x : tensor<2x?xf32>
  %m = arith.addi %n, %n : i8
  return %y, %m : tensor<2x?xf32>, i8
}
"""


def test_results_follow_the_ir_as_comments(opt):
    result = opt("--run", "--input=2x2xf32=[1 2][3 4.5]", "--input=100", text=SCALE)
    assert result.stdout.endswith(
        "// EXEC @scale\n// result[0]: 2x2xf32=[2 4][6 9]\n// result[1]: i8=-56\n"
    )
    assert parse(result.stdout).root.walk()[1].sym_name == "scale"


def test_arrays_in_and_out(opt, tmp_path):
    x = np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3))
    np.save(tmp_path / "x.npy", x)
    opt(
        "--run",
        f"--input=@{tmp_path}/x.npy",
        "--input=i8=1",
        f"--output-dir={tmp_path}/a/b",
        text=SCALE,
    )
    assert np.array_equal(np.load(tmp_path / "a/b/result_0.npy"), 2 * x)


@pytest.mark.parametrize(
    ("inputs", "status", "message"),
    [
        (["2x2xf32=1"], 1, "@scale takes 2 inputs (tensor<2x?xf32>, i8), but was given 1"),
        (["3x2xf32=1", "1"], 1, "argument 0 of @scale must be 2x?xf32, but is 3x2xf32"),
        (["2x2xi32=1", "1"], 1, "argument 0 of @scale must be 2x?xf32, but is 2x2xi32"),
        (["2x2xf32=1", "1.5"], 1, "argument 1 of @scale must be an integer"),
        (["2x2xf32=1", "300"], 1, "argument 1 of @scale must fit in i8"),
        (["2x2xf32=1 2 3", "1"], 2, "has 4 elements, not 3"),
        (["2x2xq7=1", "1"], 2, "not a shape and an element type"),
        (["@missing.npy", "1"], 2, "No such file"),
    ],
)
def test_wrong_input_is_named(opt, inputs, status, message):
    result = opt("--run", *(f"--input={each}" for each in inputs), text=SCALE)
    assert result.exit_code == status
    assert message in result.stderr


def test_input_files_are_never_unpickled(opt, tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}]), allow_pickle=True)
    result = opt("--run", f"--input=@{tmp_path}/x.npy", "--input=1", text=SCALE)
    assert result.exit_code == 2 and "Object arrays" in result.stderr


def test_which_functions_run(opt):
    constant = "func.func @{}() -> i32 {{ %0 = arith.constant 1 : i32 return %0 : i32 }}"
    both = constant.format("a") + constant.format("b")
    assert opt("--run", text=both).stdout.count("// EXEC") == 2
    assert "--function: a, b, scale" in opt("--run", text=both + SCALE).stderr
    assert "did you mean 'scale'" in opt("--run", "--function=scal", text=SCALE).stderr


def test_op_without_semantics_is_named_with_its_line(opt):
    text = 'func.func @f() {\n  "other.op"() : () -> ()\n  return\n}'
    result = opt("--run", "--allow-unregistered-dialect", text=text)
    assert "<stdin>:2:3: error: 'other.op' op cannot be run" in result.stderr


def test_endless_recursion_is_stopped(opt):
    text = "func.func @f() {\n  call @f() : () -> ()\n  return\n}"
    assert "deeper than the limit" in opt("--run", text=text).stderr


def test_branches():
    text = """
    func.func @pick(%n: i32) -> i32 {
      %ten = arith.constant 10 : i32
      cf.switch %n : i32, [default: ^end(%n : i32), -1: ^end(%ten : i32)]
    ^end(%x: i32):
      return %x : i32
    }
    """
    program = load(parse(text))
    assert [program.call("pick", n).results[0] for n in (-1, 3)] == [10, 3]
