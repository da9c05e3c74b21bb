import pytest

from pyrepro_opt import Builder, IRError, parse, to_text, verify
from pyrepro_opt.dialects.cf import CondBr
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.dominance import Dominance
from pyrepro_opt.ir.symbols import fresh_name, lookup
from pyrepro_opt.ir.types import I64

TEXT = """
func.func private @g(i32)
func.func @f(%a: i32, %c: i1) -> i32 {
  %sum = arith.addi %a, %a : i32
  %product = arith.muli %sum, %a : i32
  call @g(%a) : (i32) -> ()
  cf.cond_br %c, ^left(%sum : i32), ^end(%a : i32)
^left(%x: i32):
  cf.br ^end(%x : i32)
^end(%y: i32):
  return %y : i32
}
"""


@pytest.fixture
def document():
    return parse(TEXT)


def named(document, name):
    return next(op for op in document.root.walk() if op.name == name)


def test_use_lists_follow_edits(document):
    add, multiply = named(document, "arith.addi"), named(document, "arith.muli")
    a, total = add.operands[0], add.results[0]
    add.set_operand(0, total)
    assert (add, 1) in a.uses() and (add, 0) in total.uses()
    add.replace_with([a])
    assert multiply.operands == (a, a)
    assert not total.users and add not in a.users


def test_assigning_a_variadic_field_moves_the_others(document):
    (branch,) = document.root.walk(CondBr)
    (kept,) = branch.false_arguments
    branch.true_arguments = [kept, kept, kept]
    assert (len(branch.true_arguments), branch.false_arguments) == (3, (kept,))


def test_order_survives_many_insertions_at_one_place(document):
    add, multiply = named(document, "arith.addi"), named(document, "arith.muli")
    previous = add
    for number in range(50):
        op = Builder.before(multiply).index(number).op
        assert previous.is_before(op) and op.is_before(multiply)
        previous = op


def test_clone_is_independent(document):
    function = lookup(named(document, "func.call"), SymbolRef(("f",)))
    before = to_text(document)
    copy = function.clone()
    copy.sym_name = fresh_name(document.root, "f")
    document.root.regions[0].entry.append(copy)
    assert to_text(document).count("cf.cond_br %arg1, ^bb1(%0 : i32), ^bb2(%arg0 : i32)") == 2
    assert copy.sym_name == "f_0"
    copy.erase()
    assert to_text(document) == before


def test_dominance(document):
    left, end = named(document, "cf.br"), named(document, "func.return")
    assert Dominance().dominates(named(document, "arith.addi").results[0], end)
    assert not Dominance().dominates(left.operands[0], end)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda op: op("arith.addi").erase(), "erased"),
        (lambda op: op("arith.addi").move_after(op("arith.muli")), "does not dominate"),
        (lambda op: op("arith.muli").results[0].set_type(I64), "i64"),
        (lambda op: op("func.return").erase(), "empty block"),
        (lambda op: op("func.func").erase(), "names @g"),
        (lambda op: setattr(op("func.func"), "sym_name", "h"), "names @g"),
        (lambda op: op("cf.br").block.add_argument(I64), "needs 2 forwarded values"),
    ],
)
def test_verifier_sees_each_kind_of_edit_to_verified_ir(document, edit, message):
    edit(lambda name: named(document, name))
    for _ in range(2):
        with pytest.raises(IRError, match=message):
            verify(document)
