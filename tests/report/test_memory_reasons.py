"""Why buffers are alive, on programs small enough to see it."""

import pytest
from report_inputs import EXAMPLES, MAIN_JOB, SLAB, line

from pyrepro_opt import memory_report, parse, parse_file

STEPS = MAIN_JOB.partition("=")[2]
HEAD = """!t = !stream.resource<transient>
!e = !stream.resource<external>
util.func private @log()
util.func public @f(%view: !hal.buffer_view, %flag: i1) -> !e {
%c0 = arith.constant 0 : index
%c4 = arith.constant 4 : index
%c64 = arith.constant 64 : index
%one = arith.constant 1 : i32
%in = stream.tensor.import %view : !hal.buffer_view -> tensor<16xi32> in !e{%c64}
"""
FIRST = 10
CLONE = "%a = stream.async.clone %in : !e{%c64} -> !t{%c64}"
FILL = "%b = stream.async.fill %one, %a[%c0 to %c4 for %c4] : i32 -> %a as !t{%c64}"


def alive(data, lifetime="transient"):
    pools = [pool for pool in data["functions"][0]["pools"] if pool["lifetime"] == lifetime]
    return [buffer for pool in pools for buffer in pool["alive"]]


def why(buffer):
    return {each["reason"]: each["op"] and line(each["op"]) for each in buffer["why"]}


def text_of(buffer, kind):
    return next(each["text"] for each in buffer["why"] if each["reason"] == kind)


def joined(*parts):
    """A result that each part is copied into."""
    lines = ["%r0 = stream.async.splat %one : i32 -> !e{%c64}"]
    for at, part in enumerate(parts):
        lines.append(
            f"%r{at + 1} = stream.async.copy {part}[%c0 to %c64], %r{at}[%c0 to %c64], %c64"
            f" : !t{{%c64}} -> %r{at} as !e{{%c64}}"
        )
    return [*lines, f"util.return %r{len(parts)} : !e"]


def planned(*lines):
    return memory_report(parse(HEAD + "\n".join(lines) + "\n}"), STEPS).data


def test_the_reader_that_keeps_a_buffer_is_named():
    source, target = alive(memory_report(parse(SLAB)).data)
    assert why(source) == {"read": 11}
    assert why(target) == {"written": 11, "needed": 12}
    assert text_of(target, "needed") == "copy (line 12) reads it at moment 4."


def test_a_read_at_an_unknown_offset_is_only_a_may():
    text = SLAB.replace("%s[%c64], %s[%c128]", "%s[%at], %s[%c128]").replace(
        "  %slab,", "  %at = util.call @where() : () -> index %slab,"
    )
    data = memory_report(parse(text + "util.func private @where() -> index")).data
    texts = [each["text"] for buffer in alive(data) for each in buffer["why"]]
    assert any("(line 12) may read" in each for each in texts)
    assert not any("(line 12) reads" in each for each in texts)


def test_a_copy_of_an_argument_stays_for_its_writer():
    data = planned(CLONE, FILL, *joined("%b"))
    (copy,) = alive(data)
    assert why(copy)["copy"] == FIRST + 1 and "as an argument is" in text_of(copy, "copy")
    assert "result" in why(alive(data, "external")[0])


@pytest.mark.parametrize(
    ("written", "other", "words"),
    [("%c", "%b", "while the source is still needed"), ("%b", "%c", "writes to the source")],
)
def test_a_copy_stays_if_one_side_is_written_while_the_other_is_needed(written, other, words):
    data = planned(
        CLONE,
        FILL,
        "%c = stream.async.clone %b : !t{%c64} -> !t{%c64}",
        FILL.replace("%b", "%d").replace("%a", written),
        *joined("%d", other),
    )
    (copy,) = [each for each in alive(data) if line(each) == FIRST + 2]
    assert why(copy)["copy"] == FIRST + 3 and words in text_of(copy, "copy")


def test_commands_alone_do_not_say_why_a_copy_stayed():
    document = parse(HEAD + "\n".join([CLONE, FILL, *joined("%b"), "}"]))
    memory_report(document, STEPS)
    data = memory_report(document).data
    assert "copy" not in why(alive(data)[0]) and data["functions"][0]["favor_memory"] is None


def test_a_side_effect_splits_the_submission():
    (buffer,) = alive(planned(CLONE, FILL, "util.call @log() : () -> ()", *joined("%b")))
    assert why(buffer)["split"] == FIRST + 2 and "side effect" in text_of(buffer, "split")
    assert "split" not in why(alive(planned(CLONE, FILL, *joined("%b")))[0])


def test_a_value_that_the_host_reads_splits_the_submission():
    staging = "!stream.resource<staging>{%c64}"
    data = planned(
        CLONE,
        FILL,
        f"%s = stream.async.transfer %b : !t{{%c64}} -> {staging}",
        f"%x = stream.async.load %s[%c0] : {staging} -> i32",
        *[each.replace("%one", "%x") for each in joined("%b")],
    )
    assert why(alive(data)[0])["split"] == FIRST + 3
    assert "host can reach" in text_of(alive(data, "staging")[0], "copy")


def test_a_branch_splits_the_submission():
    *work, _ = joined("%b")
    data = planned(
        CLONE,
        FILL,
        "%r = scf.if %flag -> !e {",
        *work,
        "scf.yield %r1 : !e } else { scf.yield %in : !e }",
        "util.return %r : !e",
    )
    assert why(alive(data)[0])["split"] == FIRST + 2


def test_another_device_splits_the_submission_and_needs_a_copy():
    data = memory_report(parse_file(EXAMPLES / "two-devices.mlir"), STEPS).data
    texts = [each["text"] for buffer in alive(data) for each in buffer["why"]]
    assert any("is on another device" in each for each in texts)
    assert any("may not reach the source" in each for each in texts)


@pytest.mark.parametrize(
    "location",
    [
        '"block/mlp/dot"',
        '"block/mlp/dot"(callsite("inner"("a.py":1:2) at "outer"("a.py":9:2)))',
        'callsite("block/mlp/dot"("a.py":1:2) at "jit(main)")',
        'fused<"tag">["a.py":1:2, "block/mlp/dot", "block/mlp/add"]',
    ],
)
def test_a_buffer_has_the_name_of_its_layer(location):
    source, target = alive(memory_report(parse(SLAB.replace('"model.py":4:1', location))).data)
    assert (source["layer"], target["layer"]) == (None, "block/mlp/dot")
    assert text_of(source, "read").startswith("block/mlp/dot (line 11) reads it")


def test_the_name_of_a_layer_stays_text(opt, tmp_path):
    name = r"<script>x</script>[red]\1B[2J\0Aerror: forged"
    text = SLAB.replace('"model.py":4:1', f'"{name}"')
    shown = opt("--report=memory", text=text).stderr
    assert "[red]" in shown and "\x1b" not in shown and "\nerror" not in shown
    report = memory_report(parse(text))
    assert "<script>" not in report.to_html() and "&lt;script&gt;" in report.to_html()
    assert "\x1b" not in report.to_html() + report.to_json()
