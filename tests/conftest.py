import pytest
from click.testing import CliRunner

from pyrepro_opt.cli.opt import main


@pytest.fixture
def opt():
    """Calls `pyrepro-opt` in this process, with `text` on standard input."""

    def call(*arguments, text=""):
        return CliRunner().invoke(main, [str(each) for each in arguments], input=text)

    return call
