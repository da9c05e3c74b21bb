"""Initializers are joined in batches, and still run in their order."""

from pyrepro_opt import load, parse, verify
from pyrepro_opt.compile.iree.initializers import join_initializers
from pyrepro_opt.dialects.util.functions import Initializer

STEP = """
util.initializer %s {
  %s
  %%old = util.global.load @digits : i64
  %%ten = arith.constant 10 : i64
  %%digit = arith.constant %d : i64
  %%shifted = arith.muli %%old, %%ten : i64
  %%new = arith.addi %%shifted, %%digit : i64
  util.global.store %%new, @digits : i64
  util.return
}"""
READER = """
util.func public @main() -> i64 {
  %digits = util.global.load @digits : i64
  util.return %digits : i64
}"""


def test_only_alike_neighbours_without_branches_are_joined():
    odd = {5: ("", "cf.br ^next\n^next:"), 8: ("attributes {elsewhere}", "")}
    steps = [STEP % (*odd.get(digit, ("", "")), digit) for digit in range(1, 10)]
    document = parse("".join(["util.global private mutable @digits = 0 : i64", *steps, READER]))
    join_initializers(document.root)
    verify(document)
    assert len(document.root.walk(Initializer)) == 6  # 123, 4, 5, 67, 8 and 9.
    load(document).call("main").expect(123456789)
