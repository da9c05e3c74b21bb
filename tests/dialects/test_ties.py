"""The custom form names a tied operand by its value, which two operands may have."""

import numpy as np
import pytest
import vendors

from pyrepro_opt import IRError, load, parse, to_text, transform
from pyrepro_opt.dialects.util.ties import Tied

T, R = "tensor<4xf32>", "!stream.resource<*>{%n}"
RO, RW = (f"!iree_tensor_ext.dispatch.tensor<{each}:{T}>" for each in ("readonly", "readwrite"))
SHIFT = f"""
  %0 = iree_tensor_ext.dispatch.tensor.load %a, offsets = [0], sizes = [2], strides = [1]
    : {RO} -> tensor<2xf32>
  iree_tensor_ext.dispatch.tensor.store %0, %b, offsets = [1], sizes = [2], strides = [1]
    : tensor<2xf32> -> {RW}
"""
FLOW = f"""flow.executable private @e {{
  flow.executable.export public @k
  builtin.module {{ func.func @k(%a: {RO}, %b: {RW}) {{ {SHIFT} return }} }}
}}"""
STREAM = f"""stream.executable private @e {{
  stream.executable.export public @k
  builtin.module {{ func.func @k(%x: !stream.binding, %n: index, %y: !stream.binding) {{
    %c0 = arith.constant 0 : index
    %a = stream.binding.subspan %x[%c0] : !stream.binding -> {RO}
    %b = stream.binding.subspan %y[%c0] : !stream.binding -> {RW}
    {SHIFT} return
  }} }}
}}"""
BINDING = "#hal.pipeline.binding<storage_buffer{}>"
LAYOUT = f"#hal.pipeline.layout<bindings = [{BINDING.format(', ReadOnly')}, {BINDING.format('')}]>"
HAL = f"hal.executable.source private @e {{ hal.executable.export public @k layout({LAYOUT}) }}"
TWICE, RANGE = f"(%t, %t) : ({T}, {T}) -> %t", "%r[%n to %n for %n]"
RANGES = f"({RANGE}, %n, {RANGE}) : ({R}, index, {R}) -> %r{{%n}}"
ANY = "!stream.resource<*>"
CASES = {
    "flow.dispatch": (FLOW, f"flow.dispatch @e::@k{TWICE}", 1),
    "a kernel that writes the first": (
        FLOW.replace(f"%a: {RO}, %b: {RW}", f"%b: {RW}, %a: {RO}"),
        f"flow.dispatch @e::@k{TWICE}",
        0,
    ),
    "a kernel that is elsewhere": ("", f"flow.dispatch @e::@k{TWICE}", 0),
    "a layout": (HAL, f"flow.dispatch @e::@k{TWICE}", 1),
    "workgroups": (
        "",
        f"flow.dispatch.workgroups{TWICE} = (%a: {RO}, %b: {RW}) {{ {SHIFT} flow.return }}",
        1,
    ),
    "stream.async.dispatch": (STREAM, f"stream.async.dispatch @e::@k{RANGES}", 2),
    "encodings alone": (
        "",
        f"stream.tensor.dispatch @e::@k(%r, %r) : (tensor<2x2xf32> in {R}, {T} in {R})"
        f" -> {T} in %r{{%n}}",
        1,
    ),
    "util.call": (f"util.func private @g(%a: {T}, %b: {T}) -> %b", f"util.call @g{TWICE}", 1),
    "flow.call": (f"flow.func private @g(%a: {T}, %b: {T}) -> %b", f"flow.call @g{TWICE}", 1),
    "stream.async.call": (
        f"stream.async.func private @g(%a: {ANY}, %n: index, %b: {ANY}) -> %b",
        f"stream.async.call @g{RANGES}",
        2,
    ),
}


def program(symbols, op):
    return f"util.func @f(%t: {T}, %r: {ANY}, %n: index) {{\n%w = {op}\nutil.return\n}}\n{symbols}"


def ties_in(text):
    return parse(text).root.walk(Tied)[0].tied_operands


@pytest.mark.parametrize("case", CASES)
def test_a_tie_is_read_as_one_to_the_operand_that_is_written(case):
    *parts, place = CASES[case]
    assert ties_in(program(*parts)) == (place,)


@vendors.needs_iree
@pytest.mark.parametrize("case", [each for each in CASES if "elsewhere" not in each])
def test_iree_reads_the_same_tie_from_our_output(case):
    symbols, op, place = CASES[case]
    text = to_text(parse(program(symbols or STREAM, op)))
    assert ties_in(vendors.iree_opt(text, "--mlir-print-op-generic")) == (place,)


def test_two_results_take_two_operands():
    callee = f"util.func private @g(%a: {T}, %b: {T}) -> (%b, %a)"
    call = f"util.call @g(%t, %t) : ({T}, {T}) -> (%t, %t)"
    assert ties_in(program(callee, call).replace("%w", "%w:2")) == (1, 0)


def test_two_results_of_an_unknown_kernel_are_not_tied_to_one_operand():
    dispatch = f"flow.dispatch @e::@k(%t, %t) : ({T}, {T}) -> (%t, %t)"
    assert ties_in(program("", dispatch).replace("%w", "%w:2")) == (0, 1)


def test_a_broken_executable_gets_the_verifiers_error():
    export = '"flow.executable.export"() <{sym_name = "k"}> ({}) : () -> ()'
    broken = FLOW.replace("flow.executable.export public @k", export)
    with pytest.raises(IRError, match="function_ref"):
        parse(program(broken, f"flow.dispatch @e::@k{TWICE}"))


@pytest.mark.parametrize("steps", ["canonicalize", "convert-to-stream,refine-usage"])
def test_the_write_reaches_the_result_and_not_the_argument(steps):
    text = f"""{FLOW}
    util.func public @main(%v: !hal.buffer_view) -> !hal.buffer_view {{
      %t = hal.tensor.import %v : !hal.buffer_view -> {T}
      %w = flow.dispatch @e::@k{TWICE}
      %e = hal.tensor.export %w : {T} -> !hal.buffer_view
      util.return %e : !hal.buffer_view
    }}"""
    document = parse(to_text(transform(parse(text), steps)))
    outcome = load(document).call("main", np.float32([1, 2, 3, 4]))
    assert outcome.results[0].tolist() == [1, 1, 2, 4]
    assert outcome.arguments[0].tolist() == [1, 2, 3, 4]
