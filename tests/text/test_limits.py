"""Short text that stands for something huge is refused, with its place and the limit."""

import re

import pytest


def holding(attribute):
    return f"module attributes {{a.b = {attribute}}} {{}}"


def aliases(first, step, count, sigil="#"):
    """A chain of aliases, each made of the one before, and a use of the last."""
    lines = [f"{sigil}a{i + 1} = {step.replace('X', f'{sigil}a{i}')}" for i in range(count)]
    return "\n".join([f"{sigil}a0 = {first}", *lines, holding(f"{sigil}a{count}")])


def affine_sum(terms):
    return f"affine_map<(d0) -> ({' + '.join(f'd0 floordiv {i + 2}' for i in range(terms))})>"


TOO_MUCH = {
    "doubling attribute": (aliases("[1]", "[X, X]", 22), "1000000"),
    "doubling type": (aliases("i32", "tuple<X, X>", 22, "!"), "1000000"),
    "doubling foreign attribute": (aliases("[1]", "#vm.x<X, X>", 22), "1000000"),
    "doubling string": (aliases(f'"{"x" * 9999}"', "[X, X]", 18), "268435456"),
    "doubling data": (aliases(f"array<i8: {'1, ' * 9999}2>", "[X, X]", 18), "268435456"),
    "brackets of a foreign op": (f"vm.x {'(' * 3000}{')' * 3000}", "256"),
    "foreign attribute": (holding(f"{'#vm.x<' * 700}1{'>' * 700}"), "256"),
    "declared type": (holding(f"{'!util.list<' * 2000}i32{'>' * 2000}"), "256"),
    "rank": (holding(f"tensor<{'9x' * 3000}f32>"), "256"),
    "large dimension": (holding(f"tensor<{2**63}xf32>"), "63"),
    "chain of aliases": (aliases("[1]", "[X]", 3000), "256"),
    "chain of locations": (aliases('loc("a":1:1)', 'loc("n"(X))', 3000), "256"),
    "affine sum": (holding(affine_sum(3000)), "256"),
    "affine constant": (holding(f"affine_map<() -> ({10**20})>"), "64"),
    "results": ("%0:999999 = vm.x\n", "10000"),
    "type width": (holding("i99999999999"), "16777215"),
    "constant width": (holding("1 : i99999"), "8192"),
    "dense width": (holding("dense<1> : tensor<i99999>"), "8192"),
    "dimension": (holding(f"tensor<{'9' * 5000}xf32>"), "4000"),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_refusal_names_the_limit(opt, case):
    text, limit = TOO_MUCH[case]
    assert re.match(rf"<stdin>:\d+:\d+: error: .*\b{limit}\b", opt(text=text).stderr)


def test_the_deepest_attribute_prints_in_the_deepest_region(opt):
    *definitions, use = aliases("[1]", "[X]", 250).split("\n")
    text = "\n".join([*definitions, "module {" * 62, use, holding(affine_sum(250)), "}" * 62])
    printed = opt("--cse", text=text).stdout
    assert "[" * 251 in printed and "d0 floordiv 251" in printed


def test_doubling_location_prints_only_by_alias(opt):
    definitions, _, _ = aliases('loc("a":1:1)', "loc(callsite(X at X))", 22).rpartition("\n")
    text = f"{definitions}\nmodule {{}} loc(#a22)"
    assert opt("--mlir-print-debuginfo", text=text).stdout.count("callsite") == 22
    refusal = opt("--mlir-print-debuginfo", "--mlir-print-local-scope", text=text).stderr
    assert refusal.startswith("<stdin>:24:1: error:") and "1000000" in refusal
    as_attribute = opt("--mlir-print-local-scope", text=f"{definitions}\n{holding('[#a22]')}")
    assert as_attribute.stderr.startswith("<stdin>:24:1: error: without aliases")
