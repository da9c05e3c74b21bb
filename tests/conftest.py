import pytest
from click.testing import CliRunner

from pyrepro_opt.cli.opt import main
from pyrepro_opt.pipeline.manager import PassManager

PassManager.verifies_within_steps = True


@pytest.fixture
def opt():
    """Calls `pyrepro-opt` in this process, with `text` on standard input."""

    def call(*arguments, text=""):
        return CliRunner().invoke(main, [str(each) for each in arguments], input=text)

    return call
