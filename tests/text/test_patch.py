from pathlib import Path

import pytest

from pyrepro_opt import Builder, parse, to_text
from pyrepro_opt.dialects.scf.base import Yield
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.graph import Block
from pyrepro_opt.ir.types import I32
from pyrepro_opt.text.merge import merge
from pyrepro_opt.text.patch import Patch

TEXT = """\
!int = i32
func.func @f(%a: !int, %go: i1) -> !int {  // entry
\t%c7_i32 = arith.addi %a, %a : !int  // twice
\t// the product
\t%product = arith.muli %c7_i32,  // left
\t    %a : !int loc("m.py":1:2)
\tscf.if %go {
\t}
\tcf.br ^end(%product : !int)
^end(%last: !int):  // joins
\treturn %last : !int
}
"""


def patched(edit, text=TEXT):
    patch = Patch(Source("a.mlir", text))
    edit({op.name.partition(".")[2]: op for op in patch.document.root.walk()})
    assert to_text(parse(patch.text())) == to_text(patch.document)
    return patch.text()


def seven_before(op):
    return Builder.before(op).constant(IntegerAttr(7, I32))


def use_seven(ops):
    ops["muli"].set_operand(1, seven_before(ops["muli"]))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_new_op_gets_a_line_and_a_free_name(newline):
    wanted = TEXT.replace("// twice\n", "// twice\n\t%c7_i32_1 = arith.constant 7 : i32\n")
    wanted = wanted.replace("    %a :", "    %c7_i32_1 :")
    assert patched(use_seven, TEXT.replace("\n", newline)) == wanted.replace("\n", newline)


def test_generic_form_and_one_line_stay_so():
    text = " ".join(to_text(parse(TEXT), generic=True).replace("// pred: ^bb0", "").split())
    result = patched(use_seven, text)
    assert '"arith.muli"(%0, %c7_i32)' in result
    assert result.count("\n") == 1


def test_an_op_that_is_built_again_keeps_its_text():
    def rebuild(ops):
        copy = ops["muli"].clone()
        copy.move_before(ops["muli"])
        ops["muli"].replace_with(copy.results)

    assert patched(rebuild) == TEXT


def test_an_erased_op_leaves_its_comment():
    result = patched(lambda ops: ops["addi"].replace_with(ops["addi"].operands[:1]))
    assert "addi" not in result
    assert "// twice\n\t// the product\n\t%product = arith.muli %a,  // left" in result


def test_a_new_region():
    def add_else(ops):
        ops["if"].regions[1].insert(block := Block())
        block.append(Yield.build())
        seven_before(block.last)

    added = "\t} else {\n\t  %c7_i32_1 = arith.constant 7 : i32\n\t}\n"
    assert patched(add_else) == TEXT.replace("\t}\n", added)


def test_a_new_block_argument():
    def forward(ops):
        branch = ops["br"]
        branch.successors[0].add_argument(I32)
        branch.set_forwarded(0, [*branch.operands, *ops["addi"].results])

    assert ", %sync: i32):  // joins" in patched(forward)


@pytest.mark.parametrize("dialect", ["stream", "hivm", "scf", "util"])
def test_with_no_edit_nothing_changes(dialect):
    text = (Path(__file__).parents[2] / f"testdata/dialects/{dialect}.mlir").read_text()
    assert Patch(Source("a.mlir", text)).text() == text


@pytest.mark.parametrize(
    ("written", "old", "new", "merged"),
    [
        (
            "op  with(%a : !b)",
            "op with(%a : T<x>)",
            "op on(%t) with(%a : T<x>)",
            "op on(%t) with(%a : !b)",
        ),
        ("op // c\n  with(%a)", "op with(%a)", "op on(%t) with(%a)", "op on(%t) // c\n  with(%a)"),
        ("op %a : !b", "op %a : T<x>", "op %a : T<y>", "op %a : T<y>"),
    ],
)
def test_merge(written, old, new, merged):
    assert merge(written, old, new) == merged
