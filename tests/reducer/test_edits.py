"""Each kind of edit, applied directly: what it leaves must read back, and be as shown."""

import pytest

from pyrepro_opt import parse, to_text
from pyrepro_opt.reducer import control, data, lists, removal, signatures, stand_ins


def edited(text, edit):
    document = parse(text, allow_unregistered=True)
    edit(document.root)
    result = to_text(parse(to_text(document), allow_unregistered=True))
    return " ".join(result.split())


def named(root, name):
    return [op for op in root.walk() if op.name == name]


CHAIN = """
func.func private @f(%a: i32 {x.y}, %b: f32) -> i32 {
  %0 = arith.muli %a, %a : i32
  %1 = arith.subi %0, %a : i32
  return %1 : i32
}
func.func @main(%a: i32, %b: f32) -> i32 {
  %0 = call @f(%a, %b) : (i32, f32) -> i32
  return %0 : i32
}
"""


@pytest.mark.parametrize(
    ("suppliers", "wanted"),
    [
        ((), "%c0_i32 = arith.constant 0 : i32 return %c0_i32"),
        ((stand_ins.first_operand,), "arith.subi %arg0, %arg0"),
        ((stand_ins.one,), "arith.subi %c1_i32, %arg0"),
        ((stand_ins.new_argument,), "%arg2: i32) -> i32 { %0 = arith.subi %arg2, %arg0"),
        ((stand_ins.new_argument,), "call @f(%arg0, %arg1, %c0_i32)"),
    ],
)
def test_a_removed_value_gets_a_stand_in_or_takes_its_users(suppliers, wanted):
    text = edited(CHAIN, lambda root: removal.remove(root, named(root, "arith.muli"), suppliers))
    assert wanted in text and "muli" not in text


def test_a_symbol_takes_the_ops_that_name_it():
    text = edited(CHAIN, lambda root: removal.remove(root, removal.functions(root)[:1]))
    assert "@f" not in text and "@main" in text


def test_a_function_can_return_what_a_removed_op_took():
    given = """func.func @f(%a: i32) -> f32 {
      %0 = arith.muli %a, %a : i32
      %1 = arith.sitofp %0 : i32 to f32
      return %1 : f32
    }"""
    text = edited(given, lambda root: removal.remove_and_return(root, named(root, "arith.sitofp")))
    assert "-> i32 { %0 = arith.muli %arg0, %arg0 : i32 return %0" in text


def test_arguments_and_results_go_from_calls_too():
    def edit(root):
        signatures.drop_arguments(root, signatures.unused_arguments(root))
        signatures.drop_results(root, signatures.results(root)[:1])

    text = edited(CHAIN, edit)
    assert "@f(%arg0: i32 {x.y}) {" in text and "call @f(%arg0) : (i32) -> ()" in text


def test_a_global_that_is_only_stored_to_is_unused():
    given = """util.global private mutable @idle : i32
    util.global private mutable @read : i32
    util.func @f(%a: i32) -> i32 {
      util.global.store %a, @idle : i32
      util.global.store %a, @read : i32
      %0 = util.global.load @read : i32
      util.return %0 : i32
    }"""
    text = edited(given, lambda root: removal.remove(root, removal.unused(root)))
    assert "@idle" not in text and text.count("@read") == 3


LOOP = """func.func @f(%n: index, %a: i32, %b: f32) -> (i32, f32) {
  %0:2 = scf.for %i = %n to %n step %n iter_args(%x = %a, %y = %b) -> (i32, f32) {
    %1 = arith.negf %y : f32
    scf.yield %x, %1 : i32, f32
  }
  return %0#0, %0#1 : i32, f32
}"""
GENERIC = """#id = affine_map<(i) -> (i)>
func.func @f(%a: tensor<4xi32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<4xi32>, tensor<4xf32>) outs(%b : tensor<4xf32>) {
  ^bb0(%x: i32, %y: f32, %z: f32):
    linalg.yield %y : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}"""
TIED = """!r = !stream.resource<*>
util.func @f(%a: !r, %b: !r, %m: index, %n: index) -> !r {
  %0, %t = stream.async.execute with(%a as %x: !r{%m}, %b as %y: !r{%n}) -> %b{%n} {
    stream.yield %y : !r{%n}
  } => !stream.timepoint
  util.return %0 : !r
}"""
FOREIGN = 'func.func @f(%a: i32, %b: f32) { "x.y"(%a, %b) : (i32, f32) -> ()\n return }'


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (LOOP, "iter_args(%arg4 = %arg2) -> (f32)"),
        (LOOP, "return %arg1, %0"),
        (GENERIC, '[#map, #map], iterator_types = ["parallel"]} ins(%arg1 : tensor<4xf32>)'),
        (TIED, "with(%arg1 as %arg4: !stream.resource<*>{%arg3}) -> %arg1{%arg3}"),
        (FOREIGN, '"x.y"(%arg1)'),
    ],
)
def test_an_operand_goes_with_what_runs_beside_it(given, wanted):
    assert wanted in edited(given, lambda root: lists.drop_entries(root, lists.entries(root)[:1]))


def test_a_loop_becomes_its_first_trip():
    text = edited(LOOP, lambda root: control.inline(root, control.regions(root)))
    assert "{ %0 = arith.negf %arg2 : f32 return %arg1, %0" in text


def test_a_function_becomes_a_declaration():
    text = edited(LOOP, lambda root: control.empty(root, control.optional_regions(root)))
    assert "func.func private @f(index, i32, f32) -> (i32, f32) }" in text


BLOCKS = """func.func @f(%c: i1, %a: i32) -> i32 {
  cf.cond_br %c, ^yes(%a : i32), ^no
^yes(%x: i32):
  %0 = arith.muli %x, %x : i32
  return %0 : i32
^no:
  return %a : i32
}"""


@pytest.mark.parametrize(
    ("way", "wanted"),
    [(0, "{ %0 = arith.muli %arg1, %arg1"), (1, "{ return %arg1"), (None, "return %c0_i32")],
)
def test_a_branch_goes_one_way(way, wanted):
    text = edited(BLOCKS, lambda root: control.take(root, [(named(root, "cf.cond_br")[0], way)]))
    assert wanted in text and "^" not in text


TABLE = """func.func @f() -> tensor<4xi8> attributes {x.y} {
  %0 = arith.constant dense<[5, 6, 7, 8]> : tensor<4xi8>
  %1 = arith.constant dense_resource<blob> : tensor<2xi8>
  return %0 : tensor<4xi8>
}
{-# dialect_resources: {builtin: {blob: "0x010000000304"}} #-}"""


def test_data_becomes_a_splat():
    text = edited(TABLE, lambda root: data.flatten(root, data.tables(root), keeps_first=True))
    assert "dense<5>" in text and "dense<3>" in text and "blob" not in text


def test_a_size_shrinks_everywhere():
    text = edited(TABLE, lambda root: data.resize(root, [4], lambda size: size // 2))
    assert "dense<[5, 6]> : tensor<2xi8>" in text and "4x" not in text


def test_attributes_go():
    text = edited(TABLE, lambda root: data.drop_attributes(root, data.optional_attributes(root)))
    assert "x.y" not in text and "dense<[5, 6, 7, 8]>" in text
