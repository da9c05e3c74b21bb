"""The rewrite driver hears of each edit, although no pattern tells it."""

from concurrent.futures import ThreadPoolExecutor

from pyrepro_opt import Op, parse, to_text, transform
from pyrepro_opt.ir.edits import recording_edits
from pyrepro_opt.ir.fields import Operand, Result, UnitProperty
from pyrepro_opt.ir.op import pattern
from pyrepro_opt.ir.types import I32


class Step(Op, name="edits.step"):
    source = Operand(I32)
    result = Result(I32)
    skips = UnitProperty()
    syntax = "$source (`skips` $skips^)? attr-dict"
    is_pure = True


@pattern(Step)
def skip_one_step(op, rewriter):
    if not op.skips or not isinstance(op.source.op, Step):
        return False
    op.source, op.skips = op.source.op.source, False
    return True


TEXT = """
func.func @f(%a: i32) -> i32 {
  %first = edits.step %a
  %second = edits.step %first skips
  return %second : i32
}
"""


def test_an_op_goes_once_an_assignment_takes_its_last_use():
    assert to_text(transform(parse(TEXT), "canonicalize")).count("edits.step") == 1


def test_an_edit_affects_the_op_its_definers_and_its_users():
    first, second, end = parse(TEXT).root.walk()[2:]
    with recording_edits() as affected:
        second.skips = False
    first.skips = True
    assert set(affected) == {first, second, end} and len(affected) == 3


def test_the_edits_of_another_thread_are_not_recorded():
    step = parse(TEXT).root.walk(Step)[0]
    with recording_edits() as affected, ThreadPoolExecutor() as pool:
        pool.submit(step.erase).result()
    assert step.block is None and affected == []
