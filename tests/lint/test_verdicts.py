"""What a verdict rests on: the assumptions that are printed with it, and the given inputs."""

import json

import numpy as np
import pytest

from pyrepro_opt import UsageError, Verdict
from pyrepro_opt import lint as lint_text
from pyrepro_opt.lint import rules

APART, POINTER, OVERFLOW = "share no bytes", "pointer argument", "does not overflow"


def assumed(text, **given):
    return " ".join(each for _, each in lint_text(text, **given).assumptions)


def kernel(*lines, size="?"):
    body = "\n".join(lines)
    return f"""!gm = memref<{size}xf32, #hivm.address_space<gm>>
    func.func @f(%x: !gm, %y: !gm, %n: index) attributes {{hacc.entry}} {{
      %c0 = arith.constant 0 : index
      {body}
      return
    }}"""


GET, PUT = "%e = memref.load %x[%c0] : !gm", "memref.store %e, %y[%c0] : !gm"
NEXT = "%m = arith.addi %n, %n : index\n%e = memref.load %x[%m] : !gm"


@pytest.mark.parametrize(
    ("text", "used"),
    [
        (kernel(GET, size=4), []),
        (kernel(GET), [POINTER]),
        (kernel(GET, PUT, size=4), [APART]),
        (kernel(GET, PUT.replace("%y", "%x"), size=4), []),
        (kernel(NEXT), [POINTER, OVERFLOW]),
        (rules.Race.good_example(), []),
        (rules.UninitializedRead.good_example(), []),
        (rules.UninitializedRead.good_example().replace("%r as %x", "%in as %x")
         .replace("%v: i32", "%v: i32, %in: !buffer"), [APART]),
    ],
    ids=range(8),
)  # fmt: skip
def test_a_proof_names_only_the_assumptions_that_it_used(text, used):
    assert lint_text(text).verdicts == [("@f", Verdict.CLEAN)]
    assert [each for each in (APART, POINTER, OVERFLOW) if each in assumed(text)] == used


def test_a_function_that_is_not_proved_assumes_nothing():
    assert lint_text(rules.Race.bad_example()).assumptions == []


def test_the_summary_has_them_and_json_stays_a_list_of_findings(lint):
    result = lint("-", "--format=json", text=kernel(GET).replace("@f", '@"a\\1Bb"'))
    assert json.loads(result.stdout) == []
    assert "1 proved assuming that each pointer argument is large enough: @a" in result.stderr
    assert "\x1b" not in result.stderr


def test_the_hosts_helpers_are_not_counted():
    def helper(name, role, body=""):
        kinds = f"#hacc.function_kind<HOST>, hacc.host_func_type = #hacc.host_func_type<{role}>"
        return (
            f"\nfunc.func @{name}() attributes {{hacc.function_kind = {kinds}}} {{{body} return }}"
        )

    text = kernel(GET) + helper("size", "infer_workspace_shape_function")
    text += helper("launch", "host_entry") + helper("odd", "tiling_function", "gpu.barrier\n")
    assert [name for name, _ in lint_text(text).verdicts] == ["@f", "@launch", "@odd"]


def test_given_sizes_settle_a_pointer():
    text, array = kernel(NEXT), np.zeros(8, np.float32)
    assert lint_text(text, inputs=[array, array, 3])[:2] == ([], [("@f", Verdict.CLEAN)])
    assert assumed(text, inputs=[array, array, 3]) == ""
    (finding,) = lint_text(text, inputs=[array, array, 4]).findings
    assert finding.is_certain and "indices 8..9 of axis 0 of argument 0" in str(finding.diagnostic)


def test_inputs_on_the_command_line(lint):
    def status(*inputs):
        flags = [f"--input={each}" for each in ("8xf32", "8xf32=1", *inputs)]
        return lint("-", "--strict", *flags, text=kernel(NEXT, size=8)).exit_code

    assert [status(3), status("i64=3"), status(4), status(), status("x")] == [0, 0, 1, 2, 2]
    assert lint("-", "--strict", text=kernel(NEXT, size=8)).exit_code == 1


@pytest.mark.parametrize(
    ("function", "inputs", "why"),
    [
        (None, [1], "say which function"),
        ("h", [1], "no function 'h'"),
        ("f", [], "only says which function"),
        ("f", [1], "takes 3 inputs"),
        ("f", [np.zeros(5), np.zeros(4), 1], r"argument 0 .* the shape \[5\]"),
        ("f", [np.zeros((4, 1)), np.zeros(4), 1], "argument 0"),
        ("f", [np.zeros(4), np.zeros(4), 1.5], "argument 2"),
        ("f", [np.zeros(4), np.zeros(4), 1 << 70], "argument 2"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(function, inputs, why):
    text = kernel(GET, size=4) + "\nfunc.func @g() attributes {hacc.entry} { return }"
    with pytest.raises(UsageError, match=why):
        lint_text(text, function=function, inputs=inputs)
