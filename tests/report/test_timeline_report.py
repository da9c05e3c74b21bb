from itertools import pairwise

import pytest
from report_inputs import ABS, DRAIN, EXAMPLES, LOAD, MAIN_JOB, SYNCED, kernel, line


def test_busy_time_path_and_stalls_of_a_kernel(report):
    (run,) = report("timeline", text=SYNCED)["parts"]
    # A load or store of 256 bytes takes 128 + 4 cycles, and a vector op 16 + 1.
    assert (run["length"], run["zero_arguments"]) == (132 + 17 + 132, [0, 1])
    busy = {lane["name"]: lane["busy"] for lane in run["lanes"]}
    assert busy == {"PIPE_MTE2": 132, "PIPE_V": 17, "PIPE_MTE3": 132}
    assert [each["name"] for each in run["critical_path"]] == ["load", "vabs", "store"]
    stalls = [
        (s["total"], s["stalled"]["name"], s["cause"]["name"], [line(op) for op in s["through"]])
        for s in run["stalls"]
    ]
    assert stalls == [(149, "store", "vabs", [12, 13]), (132, "vabs", "load", [9, 10])]


@pytest.mark.parametrize(("between", "length"), [("", 136), ("MTE2", 264)])
def test_a_barrier_within_a_pipe_costs_a_start(report, between, length):
    barrier = between and DRAIN.replace("ALL", between)
    text = kernel(LOAD, barrier, LOAD.replace("%x", "%y"), DRAIN)
    assert report("timeline", text=text)["parts"][0]["length"] == length


def test_chrome_trace(report):
    events = report("timeline", text=SYNCED)["traceEvents"]
    lanes = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    slices = [(lanes[e["tid"]], e["ts"], e["dur"]) for e in events if e["ph"] == "X"]
    assert slices == [("PIPE_MTE2", 0, 132), ("PIPE_V", 132, 17), ("PIPE_MTE3", 149, 132)]
    assert [e["ts"] for e in events if e["ph"] in "sf"] == [0, 132, 132, 149]


def test_lanes_in_the_terminal(opt):
    result = opt("--report=timeline", text=SYNCED)
    lanes = dict(row.split() for row in result.stderr.splitlines() if row.startswith("PIPE_"))
    assert [(row[0], row[-1]) for row in lanes.values()] == [("█", "·"), ("·", "·"), ("·", "█")]
    assert "they are zeros" in result.stderr and "no chip has calibrated" in result.stderr
    assert "func.func @k" in result.stdout and "PIPE_V ·" not in result.stdout


@pytest.mark.parametrize("name", ["two-devices", "control-flow"])
def test_critical_path_of_a_stream_program_has_no_gaps(report, name):
    (run,) = report("timeline", EXAMPLES / f"{name}.mlir", MAIN_JOB)["parts"]
    path = run["critical_path"]
    assert (path[0]["start"], path[-1]["end"]) == (0, run["length"])
    assert all(before["end"] == after["start"] for before, after in pairwise(path))


def test_a_stall_behind_the_host_names_its_wait(report):
    fill = """stream.cmd.execute on(#hal.device.promise<@DEVICE>) with(%r as %s: !t{%c4}) {
      stream.cmd.fill %one, %s[%c0 for %c4] : i32 -> !t{%c4}
    } => !stream.timepoint"""
    text = f"""!t = !stream.resource<transient>
    util.func @f() {{
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %one = arith.constant 1 : i32
      %r = stream.resource.alloc uninitialized : !t{{%c4}}
      %a = {fill.replace("DEVICE", "a")}
      %w = stream.timepoint.await %a => %r : !t{{%c4}}
      %b = {fill.replace("DEVICE", "b")}
      util.return
    }}"""
    (stall,) = report("timeline", text=text)["parts"][0]["stalls"]
    assert (line(stall["cause"]), line(stall["stalled"])) == (8, 12)
    assert [op["name"] for op in stall["through"]] == ["execute", "await"]


def test_a_scalar_must_be_given(opt, report):
    tiles = EXAMPLES / "add-tiles.mlir", "--inject-sync"
    result = opt(*tiles, "--report=timeline")
    needs = "needs 1 --input flag, for argument 3 (index), but the command has no --input flag"
    assert result.exit_code == 1 and needs in result.stderr
    assert "unless 4 --input flags give every argument" in result.stderr
    (run,) = report("timeline", *tiles, "--input=3")["parts"]
    assert [lane["tasks"] for lane in run["lanes"]] == [6, 3, 3]
    (run,) = report("timeline", *tiles, *["--input=16xf32=1"] * 3, "--input=3")["parts"]
    assert run["zero_arguments"] == []


def test_it_picks_the_function_that_a_run_does(opt, report):
    two = SYNCED + SYNCED[SYNCED.index("func.func") :].replace("@k", "@l")
    for text in (two, SYNCED.replace("@k", "private @k")):
        refusal = opt("--report=timeline", text=text)
        assert refusal.exit_code and refusal.stderr == opt("--run", text=text).stderr
    assert report("timeline", "--function=l", text=two)["parts"][0]["function"] == "l"


def test_a_declaration_has_no_timeline(opt):
    result = opt("--report=timeline", "--function=e", text=f"{SYNCED}func.func private @e(i32)")
    assert result.exit_code == 1 and "has no body" in result.stderr


def test_earlier_ir_is_told_its_step(opt):
    result = opt("--report=timeline", text=kernel(LOAD, ABS))
    assert result.exit_code == 1 and "run inject-sync first" in result.stderr
    result = opt(EXAMPLES / "mlp.mlir", "--refine-usage", "--report=timeline")
    assert result.exit_code == 1 and "run schedule-execution first" in result.stderr
