"""Golden files as a lit suite. lit parses and runs RUN lines for pytest and the writer too."""

import atexit
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from lit.discovery import getLocalConfig, getTestSuite
from lit.formats.shtest import ShTest
from lit.LitConfig import LitConfig
from lit.Test import UNRESOLVED, Result, Test, TestSuite
from lit.TestingConfig import TestingConfig

from pyrepro_opt.api.plugins import ABORT_ON_CRASH

__all__ = ["GoldenError", "configure"]

_FILE_CHECK = "pyrepro_opt.golden.filecheck.command"
_OUTSIDE_QUOTES = r"""(?=(?:[^"']|"[^"]*"|'[^']*')*$)"""
_INHERITED_VARIABLES = ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "XDG_CACHE_HOME")
_CHECK_LINE = re.compile(rb"^\s*//\s*CHECK(-[\w-]+)?(\{LITERAL\})?:", re.MULTILINE)


class GoldenError(Exception):
    """A golden file cannot be run or updated."""


class _GoldenFormat(ShTest):
    """lit's shell tests, less the files without RUN or CHECK lines: those are examples."""

    def getTestsForPath(
        self,
        testSuite: TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test]:
        tests = super().getTestsForPath(  # type: ignore[no-untyped-call]
            testSuite, path_in_suite, litConfig, localConfig
        )
        for test in tests:
            if _is_meant_as_test(Path(test.getSourcePath())):
                yield test

    def execute(self, test: Test, litConfig: LitConfig) -> Result:
        if b"\0" in Path(test.getSourcePath()).read_bytes()[:4]:
            return Result(UNRESOLVED, "The file is in UTF-16: save it as UTF-8.")
        result: Result = super().execute(test, litConfig)  # type: ignore[no-untyped-call]
        return result


def _is_meant_as_test(path: Path) -> bool:
    """Checks that nothing runs would pass for ever, so lit is left to miss their RUN line."""
    text = path.read_bytes().replace(b"\0", b"")  # To see them in UTF-16 too.
    if b"RUN:" in text:
        return True
    if not _CHECK_LINE.search(text):
        return False
    use = re.compile(rb"RUN:.*[/ ]" + re.escape(os.fsencode(path.name)))
    neighbours = [*path.parent.glob("*.mlir"), *path.parent.parent.glob("*.mlir")]
    return not any(use.search(each.read_bytes()) for each in neighbours if each.is_file())


def configure(config: TestingConfig, *, timeout: int = 60) -> None:
    """Sets up the `config` of a lit.cfg.py. Each file may run for `timeout` seconds."""
    config.name = "golden"
    config.suffixes = {".mlir"}
    config.test_format = _GoldenFormat()  # type: ignore[no-untyped-call]
    config.maxIndividualTestTime = timeout
    config.test_exec_root = tempfile.mkdtemp(prefix="pyrepro-golden-")
    atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)

    environment = config.environment
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), environment["PATH"]])
    environment |= {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    environment[ABORT_ON_CRASH] = "1"

    file_check = f'"{sys.executable}" -P -m {_FILE_CHECK}'.replace("%", "%%")
    config.substitutions.append((r"(?<![\w./-])FileCheck(?![\w./-])", file_check))
    # lit pastes paths in bare, which breaks every test in a folder with a space in its name.
    config.substitutions += [
        (f"{path}(?![a-zA-Z]){_OUTSIDE_QUOTES}", f'"{path}"') for path in ("%s", "%S", "%t")
    ]


def _lit_settings() -> LitConfig:
    return LitConfig(
        progname="lit",
        path=[],
        diagnostic_level="note",
        useValgrind=False,
        valgrindLeakCheck=False,
        valgrindArgs=[],
        noExecute=False,
        debug=False,
        isWindows=os.name == "nt",
        order="lexical",
        params={},
    )


def load_test(path: Path) -> Test | None:
    """The test in `path`, set up by the lit.cfg.py above it if there is one."""
    settings = _lit_settings()
    try:
        suite, path_in_suite = getTestSuite(str(path), settings, {})
        if suite is None:
            config = TestingConfig.fromdefaults(settings)
            source_root, path_in_suite = str(path.absolute().parent), (path.name,)
        else:
            config = getLocalConfig(suite, path_in_suite[:-1], settings, {})
            source_root = suite.source_root
    except SystemExit:  # lit has printed why.
        raise GoldenError("its lit configuration does not load") from None
    if not isinstance(config.test_format, _GoldenFormat):
        configure(config)
    suite = TestSuite(config.name, source_root, config.test_exec_root, config)
    return next(config.test_format.getTestsForPath(suite, path_in_suite, settings, config), None)


def run_test(test: Test) -> Result:
    """Runs the RUN lines. The result's code takes XFAIL into account."""
    try:
        result: Result = test.config.test_format.execute(test, _lit_settings())
    except (OSError, ValueError) as error:  # A redirection or a substitution is wrong.
        result = Result(UNRESOLVED, str(error))
    test.result = None  # A test may be run again.
    test.setResult(result)
    return result
