import pytest
from click.testing import CliRunner

from pyrepro_opt.cli.lint import main
from pyrepro_opt.ir.foreign import ForeignOp
from pyrepro_opt.lint import rules
from pyrepro_opt.lint.checker import CannotAnalyse, Checker


class ToyChecker(Checker, dialect="toy"):
    """Takes each `toy` op at its word, so that these tests stand on no analysis."""

    def covers(self, op):
        return op.name.startswith("toy.")

    def check(self, function):
        for op in function.walk(ForeignOp):
            match op.name:
                case "toy.race":
                    text = op.attributes.get("text")
                    yield rules.Race.at(op, text.value if text else "a race").note(function, "here")
                case "toy.maybe":
                    yield rules.Race.at(op, "the offset is unknown", is_certain=False)
                case "toy.leak":
                    yield rules.rule_named("leak").at(op, "a leak")
                case "toy.riddle":
                    raise CannotAnalyse(op, "it is a riddle")
                case "toy.crash":
                    raise KeyError("a bug")


@pytest.fixture
def toy():
    """A function of `toy` ops, the first on line 2. Text after a word goes after its op."""

    def function(*ops, name="f"):
        words = [op.partition(" ") for op in ops]
        lines = [f'  "toy.{word}"() : () -> () {rest}'.rstrip() for word, _, rest in words]
        return "\n".join([f"func.func @{name}() {{", *lines, "  return", "}", ""])

    return function


@pytest.fixture
def lint(tmp_path, monkeypatch):
    """Calls `pyrepro-lint` in this process, in an empty folder that first gets `files`."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, files=None, text=""):
        for name, contents in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            data = contents if isinstance(contents, bytes) else contents.encode()
            (tmp_path / name).write_bytes(data)
        flags = ["--allow-unregistered-dialect", "--jobs=1"]
        return CliRunner().invoke(main, [*flags, *arguments], input=text)

    return call
