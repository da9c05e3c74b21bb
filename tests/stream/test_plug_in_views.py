"""A plug-in's op that declares a `View` is treated as the built-in subview is, everywhere."""

import json
import re

import numpy as np
import pytest
from trials import STEPS

from pyrepro_opt import Op, lint, load, parse, to_text, transform
from pyrepro_opt.dialects.stream.types import RESOURCE
from pyrepro_opt.ir.constraints import Like
from pyrepro_opt.ir.effects import View
from pyrepro_opt.ir.fields import Operand, Result
from pyrepro_opt.run.interpreter import semantics


class Alias(Op, name="views.alias"):
    source = Operand(RESOURCE)
    result = Result(Like("source"))

    syntax = "$source attr-dict `:` type($source)"

    def effects(self):
        yield View(self.result, self.source)


@semantics(Alias)
def alias(op, frame):
    return [frame[op.source]]


def function(body, results, lifetime="transient"):
    """`VIEW(%x)` is a view of all of %x. Gives the text with the plug-in's op, and the built-in."""
    text = f"""
    !r = !stream.resource<{lifetime}>
    util.func public @f() -> ({results}) {{
      %c0 = arith.constant 0 : index
      %n = arith.constant 16 : index
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      {body}
    }}"""
    spellings = r"views.alias \1 : !r", r"stream.resource.subview \1[%c0] : !r{%n} -> !r{%n}"
    return [re.sub(r"VIEW\((%\w+)\)", each, text) for each in spellings]


EXPORTS = """
  %x = stream.async.clone %old : !r{%n} -> !stream.resource<external>{%n}
  %y = stream.async.clone %new : !r{%n} -> !stream.resource<external>{%n}
  %ex = stream.tensor.export %x : tensor<4xi32> in !stream.resource<external>{%n} -> !hal.buffer_view
  %ey = stream.tensor.export %y : tensor<4xi32> in !stream.resource<external>{%n} -> !hal.buffer_view
  util.return %ex, %ey : !hal.buffer_view, !hal.buffer_view"""  # noqa: E501
SNAPSHOT = """
  %a = stream.async.splat %one : i32 -> !r{%n}
  %old = stream.async.clone %a : !r{%n} -> !r{%n}
  %v = VIEW(%a)
  %new = stream.async.fill %two, %v[%c0 to %n for %n] : i32 -> %v as !r{%n}"""
FILLED = """
  %a, %made = stream.resource.alloca uninitialized : !r{%n} => !stream.timepoint
  %v = VIEW(%a)
  %done = stream.cmd.execute await(%made) => with(%v as %x: !r{%n}) {
    stream.cmd.fill %one, %x[%c0 for %n] : i32 -> !r{%n}
  } => !stream.timepoint"""
FREED = "\n%freed = stream.resource.dealloca await(%WHEN) => %a : !r{%n} => !stream.timepoint"
END = "\nutil.return %done : !stream.timepoint"


@pytest.mark.parametrize("lifetime", ["*", "transient"])
@pytest.mark.parametrize("count", range(1, len(STEPS) + 1))
def test_a_copy_keeps_its_value_when_its_source_is_written_through_a_view(lifetime, count):
    for text in function(SNAPSHOT + EXPORTS, "!hal.buffer_view, !hal.buffer_view", lifetime):
        plan = transform(parse(text), STEPS[:count])
        results = load(plan, schedule="adversarial").call("f").results
        np.testing.assert_array_equal(results, [[1] * 4, [2] * 4])


def test_a_free_waits_for_the_work_on_a_view():
    for text in function(FILLED + END, "!stream.timepoint"):
        plan = to_text(transform(parse(text), "iree-stream-automatic-reference-counting"))
        done = re.search(r"(%\w+) = stream.cmd.execute", plan)[1]
        assert f"stream.resource.dealloca origin await({done})" in plan


def test_a_free_that_does_not_wait_is_found_and_repaired():
    for text in function(FILLED + FREED.replace("WHEN", "made") + END, "!stream.timepoint"):
        assert [each.rule.name for each in lint(text).findings] == ["use-after-free"]
        assert not lint(transform(parse(text), "inject-sync")).findings


def test_the_memory_report_sees_a_free_through_a_view(opt, tmp_path):
    later = """
      %b, %again = stream.resource.alloca uninitialized await(%freed) => !r{%n} => !stream.timepoint
      %end = stream.resource.dealloca await(%again) => %b : !r{%n} => !stream.timepoint"""
    freed = FREED.replace("WHEN", "done").replace("=> %a", "=> %v")
    for text in function(FILLED + freed + later + END, "!stream.timepoint"):
        opt("--report=memory", f"--report-file={tmp_path}/report.json", text=text)
        report = json.dumps(json.loads((tmp_path / "report.json").read_text()))
        assert set(re.findall(r'"peak": (\d+)', report)) == {"16"}
