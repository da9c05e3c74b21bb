import json

import pytest


@pytest.fixture
def report(opt, tmp_path):
    """The JSON of a report on some text, or on a file among the arguments."""

    def call(kind, *arguments, text=""):
        path = tmp_path / "report.json"
        result = opt(f"--report={kind}", f"--report-file={path}", *arguments, text=text)
        assert result.exit_code == 0, result.stderr
        return json.loads(path.read_text())

    return call
