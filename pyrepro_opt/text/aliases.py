"""Spells attributes for a file: it gives them aliases, and elides constants that are too large."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping

from pyrepro_opt.ir.attributes import Attribute, Speller, Type
from pyrepro_opt.ir.constants import Blob, DenseAttr, ResourceAttr
from pyrepro_opt.ir.locations import LocationAttr


class _Shown(dict[Attribute, str]):
    """Looking up a known text takes no call of Python code."""

    def __init__(self, show_first: Callable[[Attribute], str]) -> None:
        self._show_first = show_first

    def __missing__(self, attribute: Attribute) -> str:
        return self._show_first(attribute)


class AliasSpeller(Speller):
    def __init__(
        self, use_aliases: bool, elide_over: int | None, preset: Mapping[Attribute, str]
    ) -> None:
        """An alias that is not in `preset` is named by the order of first use."""
        self.aliases: dict[Attribute, tuple[str, str]] = {}
        """The name and the definition of each."""
        self.blobs: dict[Blob, None] = {}
        self._use_aliases = use_aliases
        self._elide_over = elide_over
        self._preset = preset
        self._shown = _Shown(self._show_first)
        self.show = self._shown.__getitem__  # type: ignore[method-assign, assignment]
        self._counts: Counter[str] = Counter()

    def _show_first(self, attribute: Attribute) -> str:
        if isinstance(attribute, ResourceAttr):
            self.blobs[attribute.blob] = None
        if attribute in self.aliases:
            text = self.aliases[attribute][0]
        elif self._use_aliases and (hint := attribute.alias()):
            text = self._preset.get(attribute) or _alias_name(attribute, hint, self._counts)
            self.aliases[attribute] = text, ""  # It comes before the aliases inside it.
            self.aliases[attribute] = text, attribute.spell(self)
        elif isinstance(attribute, DenseAttr) and self._is_too_large(attribute):
            text = f"dense_resource<__elided__> : {self.show(attribute.type)}"
        else:
            text = attribute.spell(self)
        if not isinstance(attribute, LocationAttr):  # The printer looks at each use of those.
            self._shown[attribute] = text
        return text

    def _is_too_large(self, dense: DenseAttr) -> bool:
        limit = self._elide_over
        return limit is not None and not dense.is_splat and (dense.type.count or 0) > limit

    def ordered_aliases(self) -> dict[Attribute, str]:
        """The final names, in MLIR's order: each after those that its definition uses."""
        depths: dict[Attribute, int] = {}

        def depth(attribute: Attribute) -> int:
            if attribute not in depths:
                deepest = max(map(depth, attribute.children()), default=0)
                depths[attribute] = deepest + 1 if deepest else int(attribute in self.aliases)
            return depths[attribute]

        counts: Counter[str] = Counter()
        ordered = sorted(self.aliases, key=lambda a: (depth(a), not isinstance(a, Type), a.alias()))
        return {each: _alias_name(each, each.alias() or "", counts) for each in ordered}


def _alias_name(attribute: Attribute, hint: str, counts: Counter[str]) -> str:
    name = f"{'!' if isinstance(attribute, Type) else '#'}{hint}"
    counts[name] += 1
    if counts[name] == 1:
        return name
    return f"{name}{'_' if hint[-1].isdigit() else ''}{counts[name] - 1}"
