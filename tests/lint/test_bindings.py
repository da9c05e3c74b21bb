"""Misaligned and partly overlapping bindings."""

import pytest
from dispatch_programs import (
    ALIGNED_OPERAND,
    LOADED,
    binding_findings,
    claiming,
    copying,
    dispatch,
    program,
)

import pyrepro_opt


@pytest.mark.parametrize(
    ("bindings", "parts", "miss"),
    [
        ("ro a 96 64", {}, "at 32 past a multiple of 64"),
        ("ro a 128 64", {}, None),
        ("ro a n 64", {}, None),
        (
            "ro a x 64",
            {"host": "%cx = arith.addi %cn16, %c4 : index"},
            "at 4 past a multiple of 16",
        ),
        ("ro k 0 64", LOADED, "at 4 past a multiple of 64"),
        ("ro k 60 64", LOADED, None),
    ],
)
def test_lint_finds_a_binding_that_misses_its_kernels_alignment(bindings, parts, miss):
    text = program(bindings, kernel=claiming("stream.alignment = 64 : index"), **parts)
    message = f"'stream.cmd.dispatch' passes binding #0 {miss}, but its kernel needs 64"
    assert binding_findings(text) == ([("misaligned-binding", message)] if miss else [])


def test_lint_finds_misaligned_operands_and_elements():
    ((_, operand),) = binding_findings(
        program(dispatch("ro a 0 64", "(%c4 : index)"), kernel=ALIGNED_OPERAND)
    )
    ((_, element),) = binding_findings(program("ro a 2 64, wo b 0 64", body=copying()))
    assert "operand #0 at 4 past a multiple of 64" in operand
    assert "tensor<16xf32> in binding #0 at 2 past a multiple of 4" in element
    assert binding_findings(program("ro a 4 64, wo b 0 64", body=copying())) == []


@pytest.mark.parametrize(
    ("bindings", "write_at", "shared"),
    [
        ("ro a 0 64, wo a 32 64", "%c0", "32..64"),
        ("ro a 0 64, rw a 32 64", "%c0", "32..64"),
        ("ro a 0 64, wo a 0 64", "%c0", None),
        ("ro a 0 64, wo a 64 64", "%c0", None),
        ("ro a 0 64, wo b 32 64", "%c0", None),
        ("ro a 0 512, wo a 64 64", "%c0", None),
        ("ro a 0 512, wo a 0 512", "%c64", None),
        ("ro a 0 512, wo a 0 512", "%c16", "16..64"),
    ],
)
def test_lint_goes_by_the_bytes_that_are_really_read_and_written(bindings, write_at, shared):
    kernel, command = f"{claiming('', '')}, %at: index", dispatch(bindings, f"({write_at} : index)")
    found = binding_findings(program(command, kernel=kernel, body=copying(write_at="%at")))
    assert [name for name, said in found if f"bytes {shared}" in said or not shared] == (
        ["partial-overlap"] if shared else []
    )


@pytest.mark.parametrize(("offset", "rules"), [(0, []), (32, ["race"]), (64, [])])
def test_a_dispatch_may_load_what_it_stores_only_in_step(offset, rules):
    text = program(f"ro a 0 64, wo a {offset} 64", body=copying())
    assert [each.rule.name for each in pyrepro_opt.lint(text, select=["race"]).findings] == rules


@pytest.mark.parametrize(("read", "rules"), [(64, []), (512, ["race"])])
def test_a_load_that_may_leave_its_binding_is_one_finding(read, rules):
    kernel = f"{claiming('', '')}, %at: index"
    command = dispatch(f"ro a 0 {read}, wo a 64 64", "(%cn : index)")
    text = program(command, kernel=kernel, body=copying(read_at="%at"))
    found = pyrepro_opt.lint(text, select=["race", "out-of-bounds"]).findings
    assert sorted(each.rule.name for each in found) == ["out-of-bounds", *rules]
