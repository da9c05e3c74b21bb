"""Walks that jump find what walks that pass every node do, at a cost that distance leaves alone."""

import random
import sys

import pytest
import random_kernels

from pyrepro_opt import parse, to_text, transform
from pyrepro_opt.analysis.kernel import hazards
from pyrepro_opt.analysis.kernel.program import Program
from pyrepro_opt.ir.document import Document
from pyrepro_opt.ir.interfaces import Function

ALWAYS, NEVER = 0, sys.maxsize
SHAPES = {
    "plain": ("{}", "{}"),
    "in a loop": ("scf.for %trip = %c0 to %n step %c1 {{\n{}\n}}", "{}"),
    "under conditions": ("{}", "scf.if %p {{\n{}\n}}"),
    "in loops": ("{}", "scf.for %trip = %c0 to %n step %c1 {{\n{}\n}}"),
}


def phases(module, tiles, shape):
    """All loads, then all vector ops, then all stores."""
    around_all, around_each = SHAPES[shape]
    loads = [
        f"%u{i} = memref.alloc() : ub<8xf32>\nh.load ins[%x] outs[%u{i}]" for i in range(tiles)
    ]
    work = [around_each.format(f"h.vexp ins[%u{i}] outs[%u{i}]") for i in range(tiles)]
    stores = [f"h.store ins[%u{i}] outs[%y] atomic = <add>" for i in range(tiles)]
    text = f"""func.func @k(%x: gm<8xf32>, %y: gm<8xf32>, %n: index, %p: i1) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {around_all.format(chr(10).join([*loads, *work, *stores]))}
      return }}"""
    return Document(module(text))


def unordered(document):
    found = hazards.Hazards(Program(*document.root.walk(Function)))
    pairs = {(each.earlier.position, each.later.position) for each in found.unordered()}
    return pairs, {step.position for step in found.undrained()}


@pytest.mark.parametrize("seed", range(12))
def test_jumps_change_no_answer(monkeypatch, seed):
    synced = to_text(transform(parse(random_kernels.Kernel(seed, 30).text()), "inject-sync"))
    rng = random.Random(seed)
    lines = synced.splitlines()
    kept = [
        line for line in lines if not ("_flag" in line or "barrier" in line) or rng.random() < 0.9
    ]
    answers = []
    for patience in (ALWAYS, NEVER):
        monkeypatch.setattr(hazards, "_SHORT", patience)
        answers.append([unordered(parse("\n".join(each))) for each in (lines, kept)])
    assert answers[0] == answers[1]


@pytest.mark.parametrize("shape", SHAPES)
def test_far_hazards_are_ordered(module, monkeypatch, shape):
    document = transform(phases(module, 30, shape), "inject-sync")
    monkeypatch.setattr(hazards, "_SHORT", NEVER)
    assert unordered(document)[0] == set()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_nodes_that_walks_pass_grow_linearly(module, monkeypatch, shape):
    passed, pass_step = [], hazards._Walk._pass_step
    monkeypatch.setattr(hazards._Walk, "_pass_step", lambda *a: passed.append(pass_step(*a)))
    counts = []
    for tiles in (40, 120):
        transform(phases(module, tiles, shape), "inject-sync")
        counts.append(len(passed) - sum(counts))
    assert counts[1] < 4.5 * counts[0]
