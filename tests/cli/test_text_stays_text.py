"""Names, strings and locations from the IR are only ever text, wherever they are shown."""

import json
import os
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from report_inputs import EXAMPLES, MAIN_JOB, SYNCED

from pyrepro_opt.cli import lint, update_checks

MARKUP = "<b>[red]&amp;😀"
# A quote, a backslash, NUL, CR, two escapes, two line breaks, a bidi override, and bad UTF-8.
ODD = MARKUP + r"\22\\\00\0D\1B[2J\C2\9B\E2\80\A8\0A::error::x\E2\80\AE\FF\EF\BF\BF"
SHOWN = MARKUP + '"\\���[2J���::error::x���'
ACTIVE = re.compile("[\0\r\x1b\x9b\u2028\u202e\udcff\uffff]")


def is_inert(text):
    return not ACTIVE.search(text) and "\n::error::x" not in text


def strings_in(data):
    """All of a JSON file, which must have no half of a surrogate pair."""
    assert data.isascii()
    return json.dumps(json.loads(data), ensure_ascii=False).encode().decode()


@pytest.mark.parametrize("kind", ["memory", "timeline", "kernel-args", "sync"])
def test_reports(opt, tmp_path, kind):
    text = SYNCED if kind == "sync" else (EXAMPLES / "mlp.mlir").read_text()
    text = re.sub(r"@([\w$]+)", lambda name: f'@"{ODD}{name[1]}"', text)
    flags = MAIN_JOB, f"--report={kind}", f"--input=@{EXAMPLES}/mlp-input.npy"
    shown = opt(*flags, text=text)
    assert shown.exit_code == 0 and is_inert(shown.stderr), shown.stderr
    assert "<b>[red]&amp;" in shown.stderr

    for name in ("r.html", "r.json"):
        assert opt(*flags, f"--report-file={tmp_path / name}", text=text).exit_code == 0
    page = (tmp_path / "r.html").read_bytes().decode()
    assert "&lt;b&gt;[red]&amp;amp;" in page and "<b>" not in page and not ACTIVE.search(page)
    assert "<b>[red]&amp;" in strings_in((tmp_path / "r.json").read_text())


def test_a_diagnostic_keeps_to_its_lines(opt):
    result = opt(text=f'"builtin.{ODD}"() : () -> ()')
    assert SHOWN in result.stderr and is_inert(result.stderr)
    result = opt(text=f'func.func @f(%a: i1) {{ return %a : i1 loc("{ODD}":1:2) }}')
    assert result.stderr.endswith(f"\n{SHOWN}:1:2: note: it comes from here\n")


def test_a_run(opt):
    text = f"""func.func @"{ODD}"() {{
      %0 = arith.constant dense<1> : tensor<i8>
      flow.tensor.trace "{ODD}" = [%0 : tensor<i8>]
      return
    }}"""
    result = opt("--run", text=text)
    assert result.stderr == f"<stdin>:3:7: {SHOWN}: i8=1\n"
    assert is_inert(result.stdout) and opt(text=result.stdout).exit_code == 0


@pytest.mark.parametrize("format", ["text", "json", "sarif", "github"])
def test_lint(format):
    text = (EXAMPLES / "early-free.mlir").read_text()
    text = re.sub(r"dealloca .*", lambda op: f'{op[0]} loc("{ODD}":1:2)', text)
    text += f'\n// -----\n"builtin.{ODD}"() : () -> ()'
    output = CliRunner().invoke(lint.main, [f"--format={format}", "-"], input=text).stdout_bytes
    shown = output.decode()
    assert is_inert(shown)
    if format in ("json", "sarif"):
        assert re.search(r"😀.*::error::x\u202e\ufffd", strings_in(shown))
    else:
        assert shown.replace("%0A", "\ufffd").count(SHOWN) >= 2
    if format == "github":
        assert [line[:13] for line in shown.splitlines()] == ["::error file="] * 2


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz(opt):
    text = f'"a.{ODD}"() {{"{ODD}\\\\N{"x" * 20000}" = "{ODD}"}} : () -> ()'
    graph = opt("--view-op-graph", "--allow-unregistered-dialect", text=text).stderr
    drawn = subprocess.run(["dot", "-Tsvg"], input=graph.encode(), capture_output=True, check=True)
    labels = [each.text for each in ElementTree.fromstring(drawn.stdout).findall(".//{*}text")]
    assert f"a.{SHOWN}" in labels


@pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")
def test_foreign_text_is_exact_in_a_pipe_and_inert_on_a_terminal(opt):
    text = 'vm.x "\x1b[2J"\n'
    assert text in opt(text=text).stdout
    ours, theirs = os.openpty()
    command = [sys.executable, "-c", "from pyrepro_opt.cli.opt import main; main()"]
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        subprocess.run(command, input=text.encode(), stdout=terminal, check=True)
        lines = [screen.readline().decode() for _ in range(2)]
    assert lines[1].strip() == 'vm.x "\ufffd[2J"'


def test_a_recorded_pipeline(opt):
    settings = r'mlir_reproducer: {pipeline: "reuse-allocations{chip=\1Bc}"}'
    text = f"module {{}} {{-# external_resources: {{{settings}}} #-}}"
    assert "chip=\ufffdc" in opt("--run-reproducer", "--dump-pass-pipeline", text=text).stderr


def test_a_failing_run_line(tmp_path):
    (path := tmp_path / "a.mlir").write_text("// RUN: false \x1bc\n")
    said = CliRunner().invoke(update_checks.main, [str(path)]).stderr
    assert "false \ufffdc" in said and is_inert(said)
