"""A plan keeps a program's results, the bytes of its arguments and its globals, call after call."""

import numpy as np
import pytest
from trials import STEPS, through

from pyrepro_opt import lint, load, parse

T, VIEW = "tensor<4xi32>", "!hal.buffer_view"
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
