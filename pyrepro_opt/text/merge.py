"""Carries a change between two printings of an op over to the way that a user wrote it."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher

from pyrepro_opt.text.verbatim import TextRange, lexemes_in


def merge(written: str, old: str, new: str) -> str:
    """`written` with the change from `old` to `new`, token by token.

    Aliases, layout and comments stay. Where `written` itself differs from `old` at the very place
    of the change, that stretch is spelled as in `new`.
    """
    if old == new:
        return written
    texts = written, old, new
    ranges = [list(lexemes_in(text, 0, len(text))) for text in texts]
    tokens = [[text[a:b] for a, b in some] for text, some in zip(texts, ranges, strict=True)]
    in_written, in_new = _matches(tokens[1], tokens[0]), _matches(tokens[1], tokens[2])
    anchors = [(in_written[i], i, in_new[i]) for i in in_written if i in in_new]
    anchors.append((len(tokens[0]), len(tokens[1]), len(tokens[2])))
    pieces, (w0, o0, n0) = [], (0, 0, 0)
    for w1, o1, n1 in anchors:
        own = _stretch(written, ranges[0], w0, w1)
        if tokens[1][o0:o1] == tokens[2][n0:n1]:
            pieces.append(own)
        else:
            gaps = [_stretch(written, ranges[0], i, i) for i in range(w0, w1 + 1)]
            pieces.append(_with_breaks(_stretch(new, ranges[2], n0, n1), gaps))
        pieces += tokens[0][w1 : w1 + 1]
        w0, o0, n0 = w1 + 1, o1 + 1, n1 + 1
    return "".join(pieces)


def _matches(these: Sequence[str], those: Sequence[str]) -> dict[int, int]:
    blocks = SequenceMatcher(None, these, those, autojunk=False).get_matching_blocks()
    return {i + step: j + step for i, j, size in blocks for step in range(size)}


def _stretch(text: str, ranges: Sequence[TextRange], first: int, last: int) -> str:
    """The tokens from `first` up to `last`, with the layout on both sides."""
    start = ranges[first - 1].end if first else 0
    return text[start : ranges[last].start if last < len(ranges) else len(text)]


def _with_breaks(text: str, gaps: Sequence[str]) -> str:
    """`text`, with those of the gaps that it replaces that hold a line end or a comment."""
    if len(gaps) > 1 and "\n" in gaps[0]:
        text, gaps = gaps[0] + text.lstrip(), gaps[1:]
    breaks = "".join([gap for gap in gaps if "\n" in gap])
    return text.rstrip() + breaks if breaks else text
