import pytest

from pyrepro_opt.dialects.scf.branches import If
from pyrepro_opt.dialects.scf.loops import For, While
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.interfaces import types_of
from pyrepro_opt.ir.types import F32, INDEX
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.text.reader import read_document


def first(kind, body):
    text = f"func.func @f(%n: index, %p: i1, %x: f32) {{\n{body}\nreturn\n}}"
    root = read_document(Source("test.mlir", text)).root
    op = root.walk(kind)[0]
    return root, op, op.block.arguments


@pytest.mark.parametrize(
    ("keyword", "lower", "upper", "step", "trips"),
    [("", 0, 7, 2, 4), ("", 3, 3, 1, 0), ("", 0, -1, 1, 0), ("unsigned", 0, -1, 1, 255),
     ("", 0, 7, 0, None)],
)  # fmt: skip
def test_trip_count(keyword, lower, upper, step, trips):
    bounds = [f"%{i} = arith.constant {n} : i8\n" for i, n in enumerate((lower, upper, step))]
    _, loop, _ = first(For, f"{''.join(bounds)} scf.for {keyword} %i = %0 to %1 step %2 : i8 {{}}")
    assert loop.trip_count == trips
    assert loop.always_runs(loop.body) == (trips != 0)


def test_a_for_loop_carries_more_and_then_fewer_values():
    root, loop, (n, _, x) = first(For, "scf.for %i = %n to %n step %n {}")
    loop = loop.add_carried([n, x])
    verify(root)
    assert loop.yielded == tuple(loop.carried)
    loop = loop.keep_carried([1])
    verify(root)
    assert (loop.inits, types_of(loop.results)) == ((x,), (F32,))


def test_a_while_loop_hands_a_new_value_all_the_way_round():
    text = "scf.while : () -> () { scf.condition(%p) } do { scf.yield }"
    root, loop, (n, *_) = first(While, text)
    loop = loop.add_carried([n])
    verify(root)
    assert loop.test.values == tuple(loop.carried)
    assert types_of(loop.results) == (INDEX,)


def test_a_result_gives_a_conditional_its_else_block():
    root, branch, (n, *_) = first(If, "scf.if %p {}")
    branch = branch.add_results([n], [n])
    verify(root)
    assert [end.values for end in branch.yields()] == [(n,), (n,)]


def test_tensors_that_a_forall_shares_cannot_become_branches(opt):
    text = """func.func @f(%t: tensor<4xf32>) {
      %0 = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> {}
      return
    }"""
    result = opt("--convert-scf-to-cf", text=text)
    assert result.exit_code == 1
    assert ":2:12: error: 'scf.forall' op cannot become branches" in result.stderr
