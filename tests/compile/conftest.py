import os
import tempfile

import pytest
import vendors
from click.testing import CliRunner

from pyrepro_opt.cli.compile import main
from pyrepro_opt.compile import steps


@pytest.fixture
def compiler(tmp_path, monkeypatch):
    """Calls `pyrepro-compile` in this process, in `tmp_path`. It must leave no temporary file."""
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "bin"), *vendors.search_path()]))

    def call(*arguments, text=""):
        result = CliRunner().invoke(main, [str(each) for each in arguments], input=text)
        assert list(temporary.iterdir()) == []
        return result

    return call


@pytest.fixture
def stand_in(tmp_path):
    """Puts a shell script on PATH, in front of any real tool of that name."""

    def install(name, script):
        (tmp_path / "bin").mkdir(exist_ok=True)
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return install


@pytest.fixture
def plant(monkeypatch):
    """Adds a wrong pass to the end of the steps."""
    run_steps = steps.run_steps

    def install(damage):
        def wrong(document, *rest):
            run_steps(document, *rest)
            damage(document.root)

        monkeypatch.setattr(steps, "run_steps", wrong)

    return install
