"""A plan keeps a program's results, the bytes of its arguments and its globals, call after call."""

import numpy as np
import pytest
from trials import STEPS, through

from pyrepro_opt import lint, load, parse

T, BYTES, VIEW = "tensor<4xi32>", "tensor<16xi8>", "!hal.buffer_view"
BINDING = "!iree_tensor_ext.dispatch.tensor"
ALL = "offsets = [0], sizes = [4], strides = [1]"


def kernel(name, access):
    """Stores in %out the reverse of %in, plus what %out holds if that is read too."""
    source, target = f"{BINDING}<readonly:{T}>", f"{BINDING}<{access}:{T}>"
    old = f"iree_tensor_ext.dispatch.tensor.load %out, {ALL} : {target} -> {T}"
    bindings = [f"%in: {source}", f"%out: {target}"][:: -1 if access == "readwrite" else 1]
    return f"""flow.executable private @{name} {{
      flow.executable.export public @f
      builtin.module {{ func.func @f({", ".join(bindings)}) {{
        %x = iree_tensor_ext.dispatch.tensor.load %in, {ALL} : {source} -> {T}
        %y = {old if access == "readwrite" else f"arith.constant dense<0> : {T}"}
        %sum = linalg.generic {{
            indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>],
            iterator_types = ["parallel"]}} ins(%x : {T}) outs(%y : {T}) {{
          ^bb0(%a: i32, %b: i32):
            %c = arith.addi %a, %b : i32
            linalg.yield %c : i32
        }} -> {T}
        iree_tensor_ext.dispatch.tensor.store %sum, %out, {ALL} : {T} -> {target}
        return
      }} }}
    }}"""


def reverse(value):
    return f"flow.dispatch @reverse::@f({value}) : ({T}) -> {T}"


def add_reverse(value, to):
    return f"flow.dispatch @add::@f({to}, {value}) : ({T}, {T}) -> {to}"


def alias(value, view):
    return f"hal.tensor.alias {value} : {T} to {view} : {VIEW}"


WHOLE = f"flow.tensor.slice %x[%c0 for %c4] : {T} -> {T}"
# The text before the function; its body, from %x and %y to %r; then %r, %a and %b after two calls.
CASES = {
    "a write that no result shows": (
        "",
        f"%new = {add_reverse('%x', '%y')} \n %s = {alias('%new', '%b')} \n %r = {reverse('%x')}",
        ([4, 3, 2, 1], [1, 2, 3, 4], [18, 26, 34, 42]),
    ),
    "a write to a slice of a whole argument": (
        "",
        f"%s = {WHOLE} \n %r = {add_reverse('%y', '%s')}",
        ([41, 32, 23, 14], [1, 2, 3, 4], [10, 20, 30, 40]),
    ),
    "a slice that outlives a write to its source": (
        "",
        f"%r = {WHOLE} \n %new = {add_reverse('%y', '%x')} \n %s = {alias('%new', '%a')}",
        ([41, 32, 23, 14], [81, 62, 43, 24], [10, 20, 30, 40]),
    ),
    "a slice that outlives two writes to its source": (
        "",
        f"""%t = {reverse("%x")}
            %r = {WHOLE.replace("%x", "%t")}
            %once = {add_reverse("%x", "%t")}
            %twice = {add_reverse("%x", "%once")}
            %s = {alias("%twice", "%b")}""",
        ([4, 3, 2, 1], [1, 2, 3, 4], [12, 9, 6, 3]),
    ),
    "a tied operand that is also read": (
        "",
        f"%t = {reverse('%x')} \n %r = {add_reverse('%t', '%t')}",
        ([5, 5, 5, 5], [1, 2, 3, 4], [10, 20, 30, 40]),
    ),
    "a result in the buffer that it reverses": (
        "",
        f"%new = {add_reverse('%x', '%y')} \n %t = {reverse('%new')} \n %r = {alias('%t', '%b')}",
        ([15, 25, 35, 45], [1, 2, 3, 4], [15, 25, 35, 45]),
    ),
    "a global that is read before it is written in place": (
        f"util.global private mutable @g = dense<1> : {T}",
        f"""%r = util.global.load @g : {T}
            %again = util.global.load @g : {T}
            %new = {add_reverse("%x", "%again")}
            util.global.store %new, @g : {T}""",
        ([5, 4, 3, 2], [1, 2, 3, 4], [10, 20, 30, 40]),
    ),
    "initializers that read and replace an inline value further down": (
        "".join(
            f"""util.initializer {{
              %old = util.global.load @g : {T}
              %new = {add_reverse("%old", "%old") if is_first else reverse("%old")}
              util.global.store %new, @g : {T}
              util.return
            }}\n"""
            for is_first in (True, False)
        )
        + f"util.global private mutable @g = dense<[1, 2, 4, 8]> : {T}",
        f"%g = util.global.load @g : {T} \n %r = {add_reverse('%x', '%g')}",
        ([13, 9, 8, 10], [1, 2, 3, 4], [10, 20, 30, 40]),
    ),
    "storage that is the input's own buffer, by way of a list": (
        "",
        f"""%list = util.list.construct [%a : {VIEW}] : !util.list<{VIEW}>
            %same = util.list.get %list[%c0] : !util.list<{VIEW}>
            %t = {reverse("%x")}
            %s = {alias("%t", "%same")}
            %r = {add_reverse("%x", "%y")}""",
        ([11, 22, 33, 44], [1, 2, 3, 4], [10, 20, 30, 40]),
    ),
    "a tensor whose export is consumed": (
        "",
        f"""%r = {reverse("%x")}
            %out = hal.tensor.export %r : {T} -> {VIEW}
            %taken = hal.tensor.import consume %out : {VIEW} -> {T}
            %new = {add_reverse("%x", "%taken")}
            %s = {alias("%new", "%b")}""",
        ([4, 3, 2, 1], [1, 2, 3, 4], [8, 6, 4, 2]),
    ),
    "words that are read and written at odd bytes": (
        "",
        f"""%zero = arith.constant 0 : i8
            %c1 = arith.constant 1 : index
            %c16 = arith.constant 16 : index
            %room = flow.tensor.splat %zero : tensor<32xi8>
            %t = {reverse("%x")}
            %bytes = flow.tensor.bitcast %t : {T} -> {BYTES}
            %all = flow.tensor.update %bytes, %room[%c1] : {BYTES} -> %room as tensor<32xi8>
            %part = flow.tensor.slice %all[%c1 for %c16] : tensor<32xi8> -> {BYTES}
            %words = flow.tensor.bitcast %part : {BYTES} -> {T}
            %r = {reverse("%words")}""",
        ([1, 2, 3, 4], [1, 2, 3, 4], [10, 20, 30, 40]),
    ),
    "a splat of words at an odd byte": (
        "",
        f"""%word = arith.constant 7 : i32
            %c1 = arith.constant 1 : index
            %two = flow.tensor.splat %word : tensor<2xi32>
            %part = flow.tensor.bitcast %two : tensor<2xi32> -> tensor<8xi8>
            %bytes = flow.tensor.bitcast %x : {T} -> {BYTES}
            %all = flow.tensor.update %part, %bytes[%c1] : tensor<8xi8> -> %bytes as {BYTES}
            %r = flow.tensor.bitcast %all : {BYTES} -> {T}""",
        ([1793, 1792, 0, 4], [1, 2, 3, 4], [10, 20, 30, 40]),
    ),
    "a callee that gets one tensor twice, and writes one of the two": (
        f"""util.func private @callee(%p: {T}, %q: {T}) -> ({T}, {T}) {{
          %read = {reverse("%p")}
          %new = {add_reverse("%read", "%q")}
          util.return %read, %new : {T}, {T}
        }}""",
        f"""%t = {reverse("%x")}
            %pair:2 = util.call @callee(%t, %t) : ({T}, {T}) -> ({T}, {T})
            %r = {add_reverse("%pair#0", "%pair#1")}""",
        ([12, 9, 6, 3], [1, 2, 3, 4], [10, 20, 30, 40]),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_each_step_keeps_what_two_calls_do(name):
    top, body, (result, *arguments) = CASES[name]
    document = parse(f"""{kernel("reverse", "writeonly")} {kernel("add", "readwrite")} {top}
    util.func public @main(%a: {VIEW}, %b: {VIEW}) -> {VIEW} {{
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %x = hal.tensor.import %a : {VIEW} -> {T}
      %y = hal.tensor.import %b : {VIEW} -> {T}
      {body}
      %view = hal.tensor.export %r : {T} -> {VIEW}
      util.return %view : {VIEW}
    }}""")
    for step in ["convert-to-stream", *STEPS]:
        _, document = through(document, step)
        inputs = np.array([[1, 2, 3, 4], [10, 20, 30, 40]], np.int32)
        outcome = load(document, schedule="adversarial").call("main", *inputs, repeat=2)
        assert outcome.results[0].tolist() == result, step
        assert [outcome.arguments[n].tolist() for n in (0, 1)] == arguments, step
    assert not lint(document).findings
