import json

import pytest
from report_inputs import DYNAMIC, EXAMPLES, MAIN_JOB, SLAB

from pyrepro_opt import UsageError, memory_report, parse

FIRST_VERSION = EXAMPLES.parent / "reports/memory-version-1.json"
LARGER = SLAB.replace("constant 256", "constant 512")


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "old.json").write_text(memory_report(parse(text)).to_json())
        return path

    return save


def test_only_growth_fails(opt, saved):
    same = opt("--report=memory", f"--baseline={saved(SLAB)}", text=SLAB)
    assert same.exit_code == 0 and "Nothing grew" in same.stderr
    assert opt("--report=memory", f"--baseline={saved(LARGER)}", text=SLAB).exit_code == 0
    grown = opt("--report=memory", f"--baseline={saved(SLAB)}", text=LARGER)
    assert grown.exit_code == 1 and "the peak of @f grew from 256 to 512 bytes" in grown.stderr


def test_the_file_lists_the_buffers_that_grew(opt, saved, tmp_path):
    text, new = LARGER.replace("constant 128", "constant 256"), tmp_path / "new.json"
    text = text.replace("constant 64", "constant 128")
    result = opt("--report=memory", f"--baseline={saved(SLAB)}", f"--report-file={new}", text=text)
    larger = json.loads(new.read_text())["parts"][0]["baseline"]["larger"]
    assert result.exit_code == 1
    assert {(e["name"].split(",")[0], e["before"], e["now"]) for e in larger} == {
        ("fill", 64, 128),
        ("copy", 64, 128),
    }


def test_a_baseline_can_go_down_but_not_up(opt, saved):
    path = saved(LARGER)
    flags = "--report=memory", f"--baseline={path}", f"--report-file={path}"
    codes = [opt(*flags, text=text).exit_code for text in (SLAB, LARGER, LARGER)]
    assert codes == [0, 1, 1]


def test_growth_at_other_dimensions_counts_unless_inputs_are_given(saved):
    square = DYNAMIC.replace("%c256 = arith.muli %n,", "%m = arith.muli %n, %n : index\n$").replace(
        "$", "%c256 = arith.muli %m,"
    )
    (text,) = memory_report(parse(square), baseline=saved(DYNAMIC)).grown
    assert "with axis 0 of argument 0 at 4096 grew from 1,048,576 to 4,294,967,296" in text
    assert not memory_report(parse(square), inputs=["1xf32"], baseline=saved(DYNAMIC)).grown


def test_what_cannot_be_compared_fails(saved):
    unknown = SLAB.replace("arith.constant 256 : index", "util.call @size() : () -> index")
    unknown += "util.func private @size() -> index"
    assert memory_report(parse(unknown), baseline=saved(SLAB)).grown == [
        "the peak of @f is unknown, so it may have grown"
    ]
    renamed = memory_report(parse(SLAB.replace("@f", "@g")), baseline=saved(SLAB))
    assert renamed.grown == ["the peak of @g is not in the baseline"]


def test_a_report_of_the_first_release_is_a_baseline(opt, report):
    flags = EXAMPLES / "mlp.mlir", MAIN_JOB, f"--baseline={FIRST_VERSION}"
    old, new = json.loads(FIRST_VERSION.read_text()), report("memory", *flags)
    assert new["version"] == old["version"]
    assert not [e for e in new["parts"][0]["baseline"]["larger"] if "global" in e["name"]]
    sizes = [[(e["size"], e["start"]) for e in r["parts"][0]["initializers"]] for r in (old, new)]
    assert sizes[0] == sizes[1]
    assert opt(*flags, "--report=memory", "--input=64x32xf32").exit_code == 1


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\xff",
        "[]",
        "[" * 100_000,
        '{"report": "sync", "version": 1, "parts": []}',
        '{"report": "memory", "version": 2, "parts": []}',
        '{"report": "memory", "version": 1, "parts": [{}]}',
        '{"report": "memory", "version": 1, "parts": []}',
        '{"report": "memory", "version": 1, "parts": [{"functions": [{"function": "f", "peak": "9"'
        ', "pools": []}], "initializers": []}]}',
    ],
    ids=lambda text: text[:60],
)
def test_a_wrong_baseline_is_refused(text, tmp_path):
    (path := tmp_path / "old.json").write_bytes(text.encode("latin-1"))
    with pytest.raises(UsageError, match="the baseline"):
        memory_report(parse(SLAB), baseline=path)


def test_a_baseline_is_for_the_memory_report(opt):
    result = opt(f"--baseline={FIRST_VERSION}", text=SLAB)
    assert result.exit_code == 2 and "--baseline needs --report=memory" in result.stderr
