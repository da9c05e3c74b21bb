"""The flags that go on to the vendor's compiler, read as LLVM reads them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

_SPOILING_IR = ("mlir-elide-*", "mlir-print-skip-regions", "mlir-pretty-debuginfo")


class Flags:
    """Each is `--name` or `--name=value`, with one dash or two. A pattern may have a `*`."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = list(words)

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def only(self, *patterns: str) -> Flags:
        return Flags(word for word in self if _matches(word, patterns))

    def without(self, *patterns: str) -> Flags:
        return Flags(word for word in self if not _matches(word, patterns))

    def for_whole_ir(self) -> Flags:
        """Without those that would leave something out of IR that is to be read again."""
        return self.without(*_SPOILING_IR)

    def value(self, pattern: str) -> str | None:
        """The last one that is given. It is empty for a flag without a value."""
        given = list(self.only(pattern))
        return given[-1].partition("=")[2] if given else None

    def is_on(self, pattern: str) -> bool:
        value = self.value(pattern)
        return value is not None and value.lower() not in ("false", "0")

    def with_defaults(self, *defaults: str) -> Flags:
        return Flags([*(each for each in defaults if self.value(name_of(each)) is None), *self])


def name_of(flag: str) -> str:
    return flag.lstrip("-").partition("=")[0]


def _matches(word: str, patterns: Iterable[str]) -> bool:
    return word.startswith("-") and any(fnmatchcase(name_of(word), each) for each in patterns)
