"""Scheduling keeps results, orders every hazard, and does work in proportion to its input."""

import random
import sys

import numpy as np
import pytest
from random_programs import Program
from random_programs.module import TARGET
from stream_programs import executable
from trials import expect_right_answers

from pyrepro_opt import load, parse, to_text, transform
from pyrepro_opt.passes.stream.scheduling.waves import Work, latest_waves, leaner_waves, peak

R, T = "!stream.resource<transient>", "!stream.timepoint"
SIZED, WHOLE = f"{R}{{%c16}}", "[%c0 to %c16 for %c16]"
CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4, 8, 12, 16))
PIPELINES = [
    "schedule-execution",
    "schedule-execution{favor=memory}",
    "convert-scf-to-cf,schedule-execution",
    "schedule-execution,iree-stream-propagate-timepoints,canonicalize,inject-sync",
]


def on(device):
    return f"on(#hal.device.affinity<@{device}>)"


def mix(a, b, device="a"):
    return (
        f"stream.async.dispatch {on(device)} @mix::@run({a}{WHOLE}, {b}{WHOLE})"
        f" : ({SIZED}, {SIZED}) -> {SIZED}"
    )


def accumulate(a, target, device="a"):
    return (
        f"stream.async.dispatch {on(device)} @accumulate::@run({a}{WHOLE}, {target}{WHOLE})"
        f" : ({SIZED}, {SIZED}) -> {target}{{%c16}}"
    )


def in_place_program(seed):
    """Values are read on two devices, and then overwritten by work, a loop, a call or a block."""
    rng = random.Random(seed)
    lines = [f"%i{n} = arith.constant {n + 1} : i32" for n in range(3)]
    lines += [f"%s{n} = stream.async.splat {on('a')} %i{n} : i32 -> {SIZED}" for n in range(3)]
    live = ["%s0", "%s1", "%s2"]
    for n in range(14):
        (a, b), device, new = rng.sample(live, 2), rng.choice("aab"), f"%v{n}"
        low = rng.choice([0, 4, 8])
        part = f"[%c{low} to %c{low + 8} for %c8]"
        writes = [
            f"{new} = {accumulate(a, b, device)}",
            f"{new} = stream.async.fill {on(device)} %i1, {b}{part} : i32 -> {b} as {SIZED}",
            f"{new} = stream.async.copy {on(device)} {a}[%c4 to %c12],"
            f" {b}[%c{low} to %c{low + 8}], %c8 : {SIZED} -> {b} as {SIZED}",
            f"{new} = util.call @add({a}, {b}) : ({R}, {R}) -> {R}",
            f"{new} = scf.for %k = %c0 to %c2 step %c1 iter_args(%x = {b}) -> ({R}) {{\n"
            f"%y = {accumulate(a, '%x', device)}\nscf.yield %y : {R}\n}}",
            f"cf.cond_br %yes, ^b{n}, ^out\n^b{n}:\n{new} = {accumulate(a, b, device)}",
        ]
        reads = [
            f"{new} = {mix(a, b, device)}",
            f"{new} = stream.async.clone {on(device)} {a} : {SIZED} -> {SIZED}",
            f'cf.assert %yes, "never"\n{new} = {mix(a, b, device)}',
        ]
        if rng.random() < 0.5:
            lines.append(rng.choice(writes))
            live.remove(b)
        else:
            lines.append(rng.choice(reads))
        live.append(new)
    total = live[0]
    for n, value in enumerate(live[1:]):
        lines.append(f"%t{n} = {mix(total, value)}")
        total = f"%t{n}"
    external, body = "!stream.resource<external>{%c16}", "\n".join(lines)
    return f"""
        util.global private @a = {TARGET}
        util.global private @b = {TARGET}
        {executable("mix", ["readonly", "readonly", "writeonly"])}
        {executable("accumulate", ["readonly", "readwrite"])}
        util.func private @add(%x: {R}, %y: {R}) -> {R} {{
          {CONSTANTS}
          %z = {accumulate("%x", "%y")}
          util.return %z : {R}
        }}
        util.func public @main(%yes: i1) -> !hal.buffer_view {{
          {CONSTANTS}
          {body}
          %e = stream.async.clone {on("a")} {total} : {SIZED} -> {external}
          %view = stream.tensor.export %e : tensor<4xi32> in {external} -> !hal.buffer_view
          util.return %view : !hal.buffer_view
        ^out:
          util.unreachable
        }}"""


def check_results(document, pipeline, inputs, seed):
    wanted = load(document).call("main", *inputs).results
    transform(document, pipeline)
    got = load(document, schedule="adversarial", seed=seed).call("main", *inputs).results
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("seed", [*range(21), 71, 149, 377])
def test_writes_in_place_wait_for_readers(seed):
    check_results(parse(in_place_program(seed)), PIPELINES[seed % 3], [True], seed)


@pytest.mark.parametrize("seed", range(12))
def test_random_program(seed):
    program = Program(seed)
    steps = ["convert-to-stream", "refine-usage", PIPELINES[1 + seed % 3]]
    expect_right_answers(transform(parse(program.text), steps), program, seed)


@pytest.mark.parametrize("seed", range(4))
def test_second_run_changes_nothing(seed):
    document = transform(parse(Program(seed).text), "convert-to-stream,refine-usage")
    for name in ("schedule-execution", "schedule-concurrency", "propagate-timepoints"):
        text = to_text(transform(document, f"iree-stream-{name}"))
        assert to_text(transform(parse(text), f"iree-stream-{name}")) == text


def random_work(rng, count=40):
    before = [
        {rng.randrange(op): True for _ in range(rng.randrange(3) if op else 0)}
        for op in range(count)
    ]
    buffers = [[*earlier, op] for op, earlier in enumerate(before)]
    return Work(before, buffers, [rng.choice([1, 4, 16]) for _ in before])


@pytest.mark.parametrize("may_add_waves", [False, True])
def test_leaner_waves_are_valid_and_no_worse(may_add_waves):
    rng, gains = random.Random(0), 0
    for _ in range(50):
        work = random_work(rng)
        given = latest_waves(work, in_order=True)
        waves = leaner_waves(work, given, may_add_waves)
        assert all(waves[a] < waves[b] for b, earlier in enumerate(work.before) for a in earlier)
        assert may_add_waves or max(waves) <= max(given)
        assert waves == given or peak(work, waves) < peak(work, given)
        gains += waves != given
    assert gains > 25


def function(lines, results, type=R):
    body, types = "\n".join(lines), ", ".join([type] * len(results))
    return f"""util.func @f(%x: {R}, %a0: {T}, %b0: {T}) -> ({types}) {{
        {CONSTANTS}
        {body}
        util.return {", ".join(results)} : {types}
    }}"""


def many_readers(n):
    lines = [f"%r{i} = {mix('%x', '%x')}" for i in range(n)] + [f"%w = {accumulate('%r0', '%x')}"]
    return function(lines, [*(f"%r{i}" for i in range(n)), "%w"])


def alternating_devices(n):
    lines = [f"%r{i + 1} = {mix(f'%r{i}' if i else '%x', '%x', 'ab'[i % 2])}" for i in range(n)]
    return function(lines, [f"%r{n}"])


def ladder_of_joins(n):
    join = "stream.timepoint.join max"
    lines = [f"%e{i} = util.optimization_barrier %b0 : {T}" for i in range(n)]
    for i in range(n):
        lines.append(f"%a{i + 1} = {join}(%a{i}, %b{i}, %e{i}) => {T}")
        lines.append(f"%b{i + 1} = {join}(%b{i}, %a{i + 1}) => {T}")
    return function(lines, [f"%a{n}", f"%b{n}"], T)


def lines_run(text):
    """A measure of work that is the same on every machine."""
    document, count = parse(text), 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    old = sys.gettrace()
    sys.settrace(trace)
    try:
        transform(document, "iree-stream-schedule-execution,iree-stream-schedule-concurrency")
    finally:
        sys.settrace(old)
    return count


@pytest.mark.parametrize("program", [many_readers, alternating_devices, ladder_of_joins])
def test_work_grows_linearly(program):
    lines_run(program(2))  # Imports count too.
    assert lines_run(program(200)) < 5 * lines_run(program(50))
