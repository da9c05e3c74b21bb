"""The linter and the runner share only the ops' declarations, so each checks the other."""

import random
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hal_programs import (
    BARRIER,
    COMPILED,
    DEVICE,
    FILL,
    FINALIZE,
    barrier,
    dispatch,
    program,
    submit,
)

from pyrepro_opt import IRError, Verdict, lint, load, parse, to_text, transform

EXAMPLES = Path(__file__).parents[2] / "testdata" / "examples"
STEPS = "refine-usage,schedule-execution,inject-sync,reuse-allocations,convert-to-hal"
RUN = [FILL, FINALIZE, submit()]
SECOND = {"done": "%second"}
AWAIT = 'hal.fence.await until([%first]) timeout_millis(%seven) flags("None") : i32'
LOAD = "hal.buffer.load<%buffer : !hal.buffer>[%c0] : i32"


def queued(op, wait, signal, rest):
    return f'hal.device.queue.{op}{DEVICE} wait({wait}) signal({signal}) {rest} flags("None")'


def fill(wait, signal):
    target = "target(%buffer : !hal.buffer)[%c0] length(%c8) pattern(%seven : i32)"
    return queued("fill", wait, signal, target)


def release(wait, signal):
    buffer = "buffer(%buffer : !hal.buffer)"
    return queued("dealloca", wait, signal, buffer)


def labels(text):
    return sorted({each.rule.name + "?" * (not each.is_certain) for each in lint(text).findings})


def fails(text, *inputs):
    try:
        load(parse(text), schedule="adversarial").call("main", *inputs)
    except IRError:
        return True
    return False


@pytest.mark.parametrize(
    ("lines", "settings", "expected"),
    [
        ([FILL, BARRIER, dispatch(), FINALIZE, submit()], {}, []),
        ([FILL, dispatch(), FINALIZE, submit()], {}, ["race"]),
        ([FILL, dispatch("%c0 : index"), FINALIZE, submit(slot="%c0")], {}, ["race"]),
        ([FILL, dispatch("%c0 : index"), FINALIZE, submit(slot="%c8")], {}, []),
        ([*RUN, fill("%first", "%second")], SECOND, []),
        ([*RUN, fill("%none", "%second"), AWAIT], SECOND, ["race"]),
        ([fill("%none", "%none"), fill("%none", "%first")], {}, ["race"]),
        ([*RUN, AWAIT, LOAD], {}, []),
        ([*RUN, LOAD], {}, ["not-ready"]),
        (RUN, {"done": "%none"}, ["not-ready"]),
        ([], {}, ["deadlock"]),
        ([fill("%second", "%first")], {}, ["deadlock"]),
        ([fill("%second", "%first"), "hal.fence.signal<%second : !hal.fence>"], {}, []),
        ([release("%none", "%second"), fill("%second", "%first")], {}, ["use-after-free"]),
        ([FILL, submit()], {}, ["command-buffer-state"]),
        ([FINALIZE, FILL, submit()], {}, ["command-buffer-state"]),
        ([*RUN, submit("%first", "%second")], SECOND, ["command-buffer-state"]),
        ([*RUN, submit("%first", "%second")], {**SECOND, "mode": "None"}, []),
        (RUN, {"categories": "Dispatch"}, ["command-buffer-state"]),
        (RUN, {"usage": "DispatchStorage"}, ["buffer-usage"]),
        ([fill("%none", "%first")], {"usage": "DispatchStorage"}, ["buffer-usage"]),
        ([dispatch("%c0 : index"), FINALIZE, submit(slot="%c0")], {"usage": "Transfer"},
         ["buffer-usage"]),
        (RUN, {"memory": "HostLocal"}, ["buffer-usage"]),
        ([dispatch("%c1 : index"), FINALIZE, submit(slot="%c0")], {}, ["out-of-bounds"]),
        ([dispatch("%c0 : index"), FINALIZE, submit(slot="%c16")], {}, ["out-of-bounds"]),
    ],
)  # fmt: skip
def test_a_fault_is_found_just_where_a_run_fails(lines, settings, expected):
    text = program(*lines, **settings)
    assert labels(text) == expected
    assert fails(text) == bool(expected)


COPY = (
    "hal.command_buffer.copy_buffer<%cb : !hal.command_buffer> source(%buffer : !hal.buffer)[%c8]"
    ' target(%buffer : !hal.buffer)[%c16] length(%c8) flags("None")'
)
INDIRECT = dispatch().replace("dispatch<", "dispatch.indirect<")
INDIRECT = INDIRECT.replace("([%c1, %c1, %c1])", "(%buffer : !hal.buffer)[%c0]")
COUNT = FILL.replace("%seven", "%one")


@pytest.mark.parametrize(
    ("first", "masks", "second", "is_ordered"),
    [
        (FILL, [("None", "None")], dispatch(), False),
        (FILL, [("Transfer", "None")], dispatch(), False),
        (FILL, [("Dispatch", "Dispatch")], dispatch(), False),
        (FILL, [("Transfer", "Transfer")], dispatch(), False),
        (FILL, [("Host", "Host")], dispatch(), False),
        (FILL, [("CommandIssue", "CommandRetire")], dispatch(), False),
        (FILL, [("CommandRetire", "CommandIssue")], dispatch(), True),
        (FILL, [("Transfer", "CommandProcess")], dispatch(), True),
        (dispatch(), [("Dispatch", "Transfer")], COPY, True),
        (dispatch(), [("Transfer", "Dispatch")], COPY, False),
        (dispatch(), [("CommandProcess", "Transfer")], COPY, False),
        # One barrier hands on what another made its source stage wait for.
        (FILL, [("Transfer", "Dispatch"), ("Dispatch", "Transfer")], FILL, True),
        (FILL, [("Dispatch", "Transfer"), ("Transfer", "Dispatch")], FILL, False),
        # The workgroup count is read before the dispatch starts.
        (COUNT, [("Transfer", "Dispatch")], INDIRECT, False),
        (COUNT, [("Transfer", "CommandProcess")], INDIRECT, True),
    ],
    ids=lambda each: "" if isinstance(each, str) else str(each),
)
def test_a_barrier_orders_only_the_stages_that_it_names(first, masks, second, is_ordered):
    barriers = [barrier(*each) for each in masks]
    one = "%one = arith.constant 1 : i32"
    usage = "Transfer|DispatchStorage|DispatchIndirectParameters"
    text = program(one, first, *barriers, second, FINALIZE, submit(), usage=usage)
    assert labels(text) == ([] if is_ordered else ["race"])
    assert fails(text) != is_ordered


def test_bindings_that_span_the_buffer_are_narrowed_unless_the_code_is_compiled():
    wide = dispatch().replace("[%c0, %c8]", "[%c0, %c24]")
    lines = FILL.replace("[%c0, %c8]", "[%c16, %c8]"), wide, FINALIZE, submit()
    assert lint(program(*lines)).verdicts == [("@main", Verdict.CLEAN)]
    assert labels(program(*lines, executable=COMPILED)) == ["race?"]


def test_a_polled_fence_leaves_a_doubt():
    query = "hal.fence.query<%first : !hal.fence> : i32"
    assert labels(program(*RUN, query, LOAD)) == ["not-ready?"]


@pytest.mark.parametrize(
    ("between", "expected"),
    [(barrier("Transfer", "Transfer"), []), (BARRIER, ["race"]), ("", ["race"])],
)
def test_commands_recorded_in_a_loop(between, expected):
    loop = f"scf.for %i = %c0 to %c8 step %c1 {{\n{FILL}\n{between}\n}}"
    assert labels(program(loop, FINALIZE, submit())) == expected


def test_a_command_buffer_from_elsewhere_is_not_analysed():
    declared = "util.func private @record(!hal.command_buffer)"
    call = "util.call @record(%cb) : (!hal.command_buffer) -> ()"
    assert labels(program(call, FINALIZE, submit(), executable=declared)) == ["not-analysed"]


def test_a_dynamic_length_is_taken_to_fit_and_the_verdict_says_so():
    length = "%k = util.optimization_barrier %c1 : index\n%n = arith.muli %k, %c8 : index"
    report = lint(program(length, FILL.replace("%c8]", "%n]"), FINALIZE, submit()))
    assert report.findings == []
    assert ("@main", "each buffer is as large as the program says") in report.assumptions


def test_the_caller_may_signal_a_fence_that_it_is_given():
    text = """util.func @make(%device: !hal.device) -> !hal.fence {
      %fence = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
      util.return %fence : !hal.fence
    }"""
    assert labels(text) == ["deadlock?"]


@cache
def lowered(name):
    return to_text(transform(parse((EXAMPLES / f"{name}.mlir").read_text()), STEPS))


@pytest.mark.parametrize("name", ["control-flow", "mlp", "two-devices"])
def test_lowered_examples_are_proved_clean(name):
    assert {verdict for _, verdict in lint(lowered(name)).verdicts} == {Verdict.CLEAN}


@pytest.mark.parametrize(
    ("pattern", "planted"),
    [
        (r"hal\.command_buffer\.execution_barrier.*", ""),
        (r"hal\.command_buffer\.finalize.*", ""),
        (r"(.*) wait\(%fence\w*\)", r"%no = util.null : !hal.fence\n\1 wait(%no)"),
        (r"(.*) signal\(%\w+\)", r"%no = util.null : !hal.fence\n\1 signal(%no)"),
        (r"lifetime\(transient\)", "lifetime(staging)"),
    ],
)
def test_faults_planted_in_a_lowered_program(pattern, planted):
    text = lowered("two-devices")
    shapes = re.findall(r"%input\d: tensor<(\w+)xf32>", text)
    inputs = [np.ones([*map(int, shape.split("x"))], np.float32) for shape in shapes]
    assert not fails(text, *inputs)
    places = list(re.finditer(pattern, text))
    outcomes = []
    for place in random.Random(0).sample(places, min(3, len(places))):
        faulty = text[: place.start()] + place.expand(planted) + text[place.end() :]
        outcomes.append(fails(faulty, *inputs))
        assert lint(faulty).fails() == outcomes[-1]
    assert any(outcomes)
