"""Short programs that stand for something huge: it stays short, or is refused at its place."""

import json

import pytest
from click.testing import CliRunner
from report_inputs import LOAD, MAIN_JOB, SLAB, SYNCED

from pyrepro_opt.cli import lint

HUGE = "tensor<100000x100000x1000xf32>"
SPLAT = f"""util.func public @f() -> !hal.buffer_view {{
  %a = arith.constant dense<1.0> : {HUGE}
  %b = arith.constant dense<1.0> : {HUGE}
  %flat = flow.tensor.reshape %b : {HUGE} -> tensor<10000000000000xf32>
  %view = hal.tensor.export %flat : tensor<10000000000000xf32> -> !hal.buffer_view
  util.return %view : !hal.buffer_view
}}"""
FROM_FLOW = MAIN_JOB.replace("=", "=convert-to-stream,")
CALL_SITES = '#l0 = loc("name")\n' + "".join(
    f"#l{i + 1} = loc(callsite(#l{i} at #l{i}))\n" for i in range(99)
)


@pytest.mark.parametrize("flag", ["--verify-roundtrip", "--canonicalize", "--cse"])
def test_a_splat_stays_a_splat(opt, flag):
    assert "dense<1.000000e+00> : tensor<1000" in opt(flag, text=SPLAT).stdout


def test_a_splat_is_planned_linted_and_reported(opt, tmp_path):
    path = tmp_path / "r.json"
    planned = opt(FROM_FLOW, "--report=memory", f"--report-file={path}", text=SPLAT).stdout
    assert json.loads(path.read_text())["parts"][0]["functions"][0]["peak"] >= 4 * 10**13
    assert "stream.cmd.fill" in planned
    assert "0 errors" in CliRunner().invoke(lint.main, ["-"], input=planned).stderr


def test_a_huge_result_shows_its_start(opt):
    text = f"func.func @f(%a: {HUGE}) -> {HUGE} {{ return %a : {HUGE} }}"
    assert opt("--run", "--input=100000x100000x1000xf32=1", text=text).stdout.endswith("...\n")


def test_a_doubling_location_is_abridged(opt):
    text = CALL_SITES + SYNCED.replace(LOAD, f"{LOAD} loc(#l99)")
    assert "...) at ...)" in opt("--report=timeline", text=text).stderr
    text = CALL_SITES + "module attributes {a.b = #l99} {}"
    assert "a.b = loc(callsite(callsit..." in opt("--view-op-graph", text=text).stderr


@pytest.mark.parametrize(
    ("flag", "depth", "times", "limit"),
    [
        ("--inline", 40, 2, "limit of 1000000"),
        ("--report=memory", 40, 2, "limit of 20000"),
        ("--report=memory", 100, 1, "limit of 64"),
        ("--reuse-allocations", 3000, 1, "stack frames"),
    ],
)
def test_chains_of_calls(opt, flag, depth, times, limit):
    calls = [f"util.call @g{i + 1}() : () -> ()\n" * times for i in range(depth)]
    chain = [f"util.func @g{i}() {{ {body} util.return }}\n" for i, body in enumerate([*calls, ""])]
    said = opt(flag, text=SLAB + "".join(chain)).stderr
    assert said.startswith("<stdin>:") and limit in said.partition("\n")[0]


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        (f"@+{'9' * 5000} {{{{a}}}}", "was not produced"),
        ("{{ {{a{99999999999999999999} }} }}", "it is too large"),
    ],
    ids=["offset", "repeat"],
)
def test_expectations(opt, comment, message):
    said = opt("--verify-diagnostics", text=f"// expected-error-re {comment}").stderr
    assert said.startswith("<stdin>:1:4: error: ") and message in said


@pytest.mark.parametrize("flag", ["--cores", "--ranks", "--max-memory"])
def test_flags_have_a_range(opt, flag):
    result = opt("--run", f"{flag}={2**63}")
    assert result.exit_code == 2 and "is not in the range 1<=x<=" in result.stderr


def test_no_room_for_another_thread(opt, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("threading.Thread.start", refuse)
    said = opt("--run", "--ranks=2", text="func.func @f() { return }").stderr
    assert said.startswith("<stdin>:") and "needs more memory" in said
