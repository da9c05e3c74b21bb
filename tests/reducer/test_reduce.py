"""`pyrepro-reduce` and `reduce`, from an input to its result."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from pyrepro_opt import IRError, Pass, UsageError, lint, parse, parse_file, to_text, transform
from pyrepro_opt import reduce as reduce_ir
from pyrepro_opt.api.trials import Trials
from pyrepro_opt.cli.reduce import main
from pyrepro_opt.reducer.faults import PipelineBreaks
from pyrepro_opt.reducer.interest import Candidate
from pyrepro_opt.run.interpreter import RunOptions

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "testdata" / "examples"
MAIN_JOB = "refine-usage,schedule-execution,inject-sync,reuse-allocations"
PROGRAM = """\
func.func @f(%a: i32, %b: i32) -> i32 {
  %0 = arith.muli %a, %b : i32
  %1 = arith.subi %0, %b : i32
  %2 = arith.xori %1, %a : i32
  return %2 : i32
}
"""


@pytest.fixture(autouse=True)
def in_a_folder_with_a_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.mlir").write_text(PROGRAM)


def run(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments])


def reduced(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.stderr
    return Path("reduced.mlir").read_text()


def ops_of(text):
    return [op.name for op in parse(text).root.walk()[2:-1]]


def errors_of(text):
    return [each for each in lint(text).findings if each.diagnostic.severity == "error"]


def test_a_planted_use_after_free_in_a_plan():
    plan = to_text(transform(parse_file(EXAMPLES / "kv-decode.mlir"), MAIN_JOB))
    faulty, count = re.subn(r"(dealloca .*)await\(%\w+\) => ", r"\1", plan, count=1)
    assert count == 1 and faulty.count("\n") > 200
    small = reduce_ir(faulty, lint="use-after-free", jobs=1)
    assert small.count("\n") <= 20
    (before,), (after,) = errors_of(faulty), errors_of(small)
    assert after.labelled().message == before.labelled().message
    assert after.diagnostic.notes[0].message == before.diagnostic.notes[0].message


KERNEL = """\
!gm = memref<64xf32, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
func.func @k(%in: !gm, %out: !gm) {
  %x = memref.alloc() : !ub
  %y = memref.alloc() : !ub
  hivm.hir.load ins(%in : !gm) outs(%x : !ub)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.vabs ins(%x : !ub) outs(%x : !ub)
  hivm.hir.pipe_barrier[<PIPE_V>]
  hivm.hir.vexp ins(%x : !ub) outs(%y : !ub)
  hivm.hir.store ins(%y : !ub) outs(%out : !gm)
  hivm.hir.pipe_barrier[<PIPE_ALL>]
  return
}
"""


def test_a_dropped_flag_leaves_the_two_ops_that_raced_and_no_others():
    """Without its other sync, any two of its ops would race."""
    Path("in.mlir").write_text(f"// pyrepro-lint: launch --grid=1\n{KERNEL}")
    small = reduced("in.mlir", "--lint=race", "-j1")
    work = [name for name in ops_of(small) if name not in ("memref.alloc", "hivm.hir.pipe_barrier")]
    assert work == ["hivm.hir.vexp", "hivm.hir.store"]
    assert [each.rule.name for each in errors_of(small)] == ["race"]
    assert small.startswith("// pyrepro-lint: launch --grid=1\n")


def test_an_outside_command_gets_only_valid_files_and_any_number_of_jobs_agree():
    test = "cat {} >> seen.$$; grep -q subi {} && grep -q xori {}"
    one = reduced("in.mlir", "--test", test, "-j1")
    assert ops_of(one) == ["arith.subi", "arith.xori"]
    seen = [each.read_text() for each in Path().glob("seen.*")]
    assert len(seen) > 10 and all(map(parse, seen))
    assert reduced("in.mlir", "--test", test, "-j4") == one


def test_the_first_candidate_in_order_wins_although_it_ends_last():
    """Either op will do. The one candidate that keeps the first op is also the slow one."""
    test = "if grep -q xori {}; then true; else sleep 0.1; grep -q muli {}; fi"
    assert reduced("in.mlir", "--test", test, "-j4") == reduced("in.mlir", "--test", test, "-j1")


@pytest.mark.parametrize("test", ["grep -q subi {}", "grep -q subi"])
def test_the_path_is_one_word_whatever_it_holds(test, monkeypatch):
    folder = Path("a b'\"$(touch ran);{}*").resolve()
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert ops_of(reduced("in.mlir", "--test", test)) == ["arith.subi"]
    assert not Path("ran").exists() and not list(folder.iterdir())


def is_gone(pid):
    try:
        for _ in range(500):  # A signal takes a moment to arrive.
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.01)
    except psutil.NoSuchProcess:
        return True
    return False


def test_a_test_that_hangs_is_killed_with_its_children():
    hang = "mkdir once && { sleep 600 & echo $! > pid; wait; }"
    result = run("in.mlir", "--timeout=2", "-j1", "--test", f"grep -q subi {{}} || ({hang})")
    assert "of which 1 timed out" in result.stderr
    assert ops_of(Path("reduced.mlir").read_text()) == ["arith.subi"]
    assert is_gone(int(Path("pid").read_text()))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_leaves_the_best_so_far_and_no_process(ending):
    """The test hangs once the output has lost its function's result."""
    hang = "sleep 600 & echo $! > new; mv new pid; wait"
    is_early = "! test -e out.mlir || grep -q ') -> ' out.mlir"
    test = f"if {is_early}; then grep -q subi {{}}; else {hang}; fi"
    start = "from pyrepro_opt.cli.reduce import main; main()"
    command = [sys.executable, "-c", start, "in.mlir", "--test", test, "-j1", "-o", "out.mlir"]
    Path("scratch").mkdir()
    environment = {**os.environ, "TMPDIR": "scratch", "PYTHONPATH": str(ROOT)}
    with subprocess.Popen(
        command,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not Path("pid").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(ending)
        said = process.communicate()[1]
    left = Path("out.mlir").read_text()
    assert "arith.subi" in ops_of(left) and ") -> " not in left
    assert is_gone(int(Path("pid").read_text()))
    if ending != signal.SIGKILL:
        assert process.returncode == 130 and "the best so far is in out.mlir" in said
        assert not list(Path("scratch").iterdir())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (
            ["--test=echo no >&2; exit 3; {}"],
            1,
            "not interesting: the test exits with status 3: no",
        ),
        (["--test=grep -q %a, {}"], 1, "interesting only as it is written"),
        (["--test=sleep 600; {}", "--timeout=0.1"], 1, "the test timed out after 0.1 s"),
        (["--test=true", "-o", "no/out.mlir"], 1, "no/out.mlir: No such file"),
        (["--lint=race"], 1, "not interesting: the linter finds no race"),
        (["--pass-pipeline=cse"], 1, "the pipeline neither fails nor changes"),
        (["--run-reproducer"], 1, "records no pipeline"),
        (["--lint=rase"], 2, "did you mean 'race'"),
        (["--lint=race", "--input=1"], 2, "takes 2 inputs"),
        (["--test=true", "--seed=1"], 2, "--seed does nothing for --test"),
        (["--test=true", "--timeout=0"], 2, "more than 0 seconds"),
        (["--test=true", "--timeout=nan"], 2, "is not in the range"),
        (["--test=true", "--lint=race"], 2, "just one of"),
        ([], 2, "just one of"),
    ],
)
def test_a_refusal_leaves_the_old_output(arguments, status, message):
    Path("reduced.mlir").write_text("old")
    result = run("in.mlir", *arguments)
    assert (result.exit_code, Path("reduced.mlir").read_text()) == (status, "old")
    assert message in result.stderr


PLUGIN = '''
from pyrepro_opt import Op, Pass
from pyrepro_opt.ir.constraints import INTEGER, Like
from pyrepro_opt.ir.fields import Operand, Operands, Result
from pyrepro_opt.run.interpreter import semantics


class Less(Op, name="shrunk.less"):
    """The first, less all the others."""

    first = Operand(INTEGER)
    others = Operands(Like("first"))
    result = Result(Like("first"))

    syntax = "$first `[` $others `]` attr-dict `:` type($first)"
    is_pure = True


@semantics(Less)
def less(op, frame):
    return [frame[op.first] - sum(frame[each] for each in op.others)]


class Forget(Pass, name="shrunk-forget"):
    """Wrongly takes the others to be zero."""

    def run(self, root):
        for op in root.walk(Less):
            op.replace_with([op.first])
'''


def test_check_passes_prints_a_command_that_reduces_a_plug_ins_op(opt):
    Path("my ops.py").write_text(PLUGIN)
    text = PROGRAM.replace("arith.subi %0, %b", "shrunk.less %0[%a, %b, %0]")
    flags = "--load-pass-plugin=my ops.py", "--input=3", "--input=5", "--check-passes"
    said = opt(*flags, "--cse", "--shrunk-forget", text=text).stderr
    name, *arguments = shlex.split(said.partition("to make it small: ")[2].splitlines()[0])
    assert name == "pyrepro-reduce"
    small = reduced(*arguments, "-j1")
    assert ops_of(small) == ["shrunk.less"] and re.search(r"less %\w+\[%\w+\]", small)
    again = opt(*flags, "--run-reproducer", "reduced.mlir")
    assert "the pass shrunk-forget changes a result" in again.stderr


class Fussy(Pass, name="test-fussy"):
    """Fails in one way at a subtraction, and in another without one."""

    def run(self, root):
        if not any(op.name == "arith.subi" for op in root.walk()):
            raise root.error("has no subtraction")
        raise ZeroDivisionError


def test_a_pipeline_must_fail_in_the_same_way():
    assert ops_of(reduce_ir(PROGRAM, pipeline="test-fussy")) == ["arith.subi"]


class Double(Pass, name="test-double"):
    """Wrongly adds an addition's first operand to itself."""

    def run(self, root):
        for op in root.walk():
            if op.name == "arith.addf":
                op.set_operand(1, op.operands[0])


def test_a_changed_result_does_not_come_to_rest_on_unwritten_memory():
    text = """func.func @f(%a: tensor<1xf32>, %b: f32) -> tensor<1xf32> {
      %0 = tensor.empty() : tensor<1xf32>
      %1 = linalg.fill ins(%b : f32) outs(%0 : tensor<1xf32>) -> tensor<1xf32>
      %2 = arith.addf %a, %1 : tensor<1xf32>
      return %2 : tensor<1xf32>
    }"""
    test = PipelineBreaks([Double()], lambda document: Trials(document.root, RunOptions()))
    symptom = test.examine(Candidate(text, parse(text)))
    for operand, is_kept in (("%1 :", True), ("%0 :", False)):
        smaller = text.replace("%a, %1 :", f"%a, {operand}")
        assert test.shows(Candidate(smaller, parse(smaller)), symptom) == is_kept


def test_the_library_takes_a_function_and_leaves_its_document_alone():
    document = parse(PROGRAM)
    small = reduce_ir(document, lambda each: each.root.walk()[2].name == "arith.muli")
    assert ops_of(small) == ["arith.muli"] and to_text(document) == to_text(parse(PROGRAM))
    with pytest.raises(IRError, match="the test raises ZeroDivisionError"):
        reduce_ir(document, lambda each: 1 / 0)
    with pytest.raises(IRError, match="the test ended its process"):
        reduce_ir(document, lambda each: os._exit(0))
    with pytest.raises(UsageError, match="just one of"):
        reduce_ir(document)


def test_a_terminal_shows_progress():
    ours, theirs = os.openpty()
    start = "from pyrepro_opt.cli.reduce import main; main()"
    command = [sys.executable, "-c", start, "in.mlir", "--test=sleep 0.1; test -e {}"]
    environment = {**os.environ, "TERM": "xterm", "PYTHONPATH": str(ROOT)}
    subprocess.run(command, stderr=theirs, env=environment, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "testing the input" in shown and "from 6 lines to" in shown
