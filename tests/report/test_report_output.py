import json
from html.parser import HTMLParser

import pytest
from report_inputs import LOAD, SLAB, SYNCED

MARKUP = "</title></svg><script>x</script><img src=x>[bold]:smile:&lt;"
SPELT = MARKUP + r"\22\1B[31m\0A\FF"
MARKED_KERNEL = SYNCED.replace("@k", f'@"{SPELT}"').replace(LOAD, f'{LOAD} loc("{SPELT}":1:1)')
MARKED = {
    "memory": SLAB.replace("@f", f'@"{SPELT}"').replace("model.py", SPELT),
    "sync": MARKED_KERNEL,
    "timeline": MARKED_KERNEL,
}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("kind", MARKED)
def test_names_and_locations_stay_text(opt, report, tmp_path, kind):
    shown = opt(f"--report={kind}", text=MARKED[kind]).stderr
    assert f'@{MARKUP}"\ufffd[31m\ufffd' in shown and "\x1b" not in shown

    opt(f"--report={kind}", f"--report-file={tmp_path}/r.html", text=MARKED[kind])
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert page.text.count(MARKUP) > 1 and not page.names & {"script", "img", "src", "href"}

    part = report(kind, text=MARKED[kind])["parts"][0]
    assert part.get("functions", [part])[0]["function"].startswith(f'{MARKUP}"\x1b[31m\n')


def test_split_input_gives_an_entry_for_each_part(report):
    document = report("timeline", "--split-input-file", text=f"{SYNCED}// -----\n{SYNCED}")
    assert (document["version"], document["report"]) == (1, "timeline")
    first, second = document["parts"]
    assert first["line"] == 1 and second["line"] > SYNCED.count("\n")
    assert {event["pid"] for event in document["traceEvents"]} == {1, 2}


def test_a_failure_leaves_the_file_as_it_was(opt, tmp_path):
    (path := tmp_path / "r.json").write_text("old")
    flags = "--report=sync", f"--report-file={path}", "--split-input-file"
    assert opt(*flags, text=f"{SYNCED}// -----\n{SLAB}").exit_code == 1
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    assert opt(*flags, text=SYNCED).stderr == ""
    assert json.loads(path.read_text())["version"] == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report=speed"], "there is no report 'speed'; there is "),
        (["--report-file=r.json"], "--report-file needs --report"),
        (["--report=sync", "--report-file=r.txt"], "must end in .json or .html"),
        (["--report=sync", "--report-file="], "must end in .json or .html"),
        (["--report=sync", "--function=kk"], "there is no function 'kk'"),
    ],
)
def test_wrong_calls(opt, flags, message):
    result = opt(*flags, text=SYNCED)
    assert result.exit_code == 2 and message in result.stderr
