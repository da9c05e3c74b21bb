"""With pytest's `-p pyrepro_opt.golden.plugin`, each .mlir file with RUN lines is a test."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from lit.Test import UNSUPPORTED, XFAIL, XPASS, Test

from pyrepro_opt.golden.suite import GoldenError, load_test, run_test


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    return GoldenFile.from_parent(parent, path=file_path) if file_path.suffix == ".mlir" else None


class GoldenFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            test = load_test(self.path)
        except GoldenError as error:
            raise self.CollectError(f"{self.path}: {error}") from None
        if test is not None:
            item = GoldenItem.from_parent(self, name="RUN")
            item.test = test
            yield item


class GoldenItem(pytest.Item):
    test: Test

    def runtest(self) -> None:
        result = run_test(self.test)
        if result.code is UNSUPPORTED:
            pytest.skip(result.output)
        if result.code is XFAIL:
            pytest.xfail("the file has an XFAIL line")
        if result.code is XPASS:
            pytest.fail("The RUN lines pass: remove the XFAIL line.", pytrace=False)
        if result.code.isFailure:
            pytest.fail(result.output, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name
