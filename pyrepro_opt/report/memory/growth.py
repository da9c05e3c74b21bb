"""How the peak of a dynamic model grows: a formula, and a plot for each dimension."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import groupby

from pyrepro_opt.analysis.numbers.symbolic import Atom, Symbolic
from pyrepro_opt.analysis.stream.formula import largest_of
from pyrepro_opt.report.content import Block, Curve, Json, Plot, Report
from pyrepro_opt.report.memory.dimensions import Dimension, SizedCall

_FURTHEST = 4096
"""A plot goes so far, or twice as far as the input."""
_STEPS, _MOST_PLOTS = 32, 4
_HEAVIEST = 120
"""A formula of more operations tells a reader nothing."""


def growth(call: SizedCall, leaner: SizedCall | None) -> Report:
    """`leaner` is the same call, planned with `favor=memory`."""
    if not call.dimensions:
        return Report([], {"dimensions": [], "formula": None})
    names = {each.variable: f"d{place}" for place, each in enumerate(call.dimensions)}
    legend = ", ".join(f"{names[each.variable]} is {each.meaning}" for each in call.dimensions)
    blocks: list[Block] = [f"The peak has no short formula. In its plots, {legend}."]
    formula, data = largest_of(call.sums or ()), None
    if formula and sum(each.weight for each in formula.cases) <= _HEAVIEST:
        cases = sorted(_spelt(each, names) for each in formula.cases)
        text = cases[0] if len(cases) == 1 else f"max({', '.join(cases)})"
        rounding = f", plus at most {formula.slack:,} from rounding up" * bool(formula.slack)
        blocks = [f"The peak is {text} bytes{rounding}, where {legend}."]
        data = {"bytes": text, "slack": formula.slack}
    dimensions: list[Json] = []
    for each in call.dimensions:
        curve = _curve("This plan", call, each)
        if len(dimensions) < _MOST_PLOTS:
            curves = [curve, *([_curve("favor=memory", leaner, each)] if leaner else [])]
            blocks.append(_plot(call, each, names, [each for each in curves if each.points]))
        samples = [{"value": value, "peak": peak} for value, peak in curve.points]
        known = {"meaning": each.meaning, "value": each.value, "given": each.is_given}
        dimensions.append({"name": names[each.variable], **known, "samples": samples})
    return Report(blocks, {"dimensions": dimensions, "formula": data})


def _plot(
    call: SizedCall, along: Dimension, names: Mapping[Atom, str], curves: list[Curve]
) -> Plot:
    others = [f"{names[e.variable]} = {e.value:,}" for e in call.dimensions if e is not along]
    title = f"The peak by {names[along.variable]}" + f", with {', '.join(others)}" * bool(others)
    return Plot(title, names[along.variable], curves, along.value if along.is_given else None)


def _curve(name: str, call: SizedCall, along: Dimension) -> Curve:
    last = min(max(_FURTHEST, 2 * along.value, 2 * along.least), along.most)
    even = [last * step // _STEPS // along.step * along.step for step in range(_STEPS + 1)]
    values = sorted({each for each in (along.least, along.value, *even) if each >= along.least})
    peaks = [(value, call.size_at({along.meaning: value})) for value in values]
    return Curve(name, [(value, peak) for value, peak in peaks if peak is not None])


def _spelt(value: Symbolic, names: Mapping[Atom, str]) -> str:
    """As an expression of Python, with the highest powers first."""
    terms = [
        (-len(monomial), list(_factors(monomial, names)), factor)
        for monomial, factor in value.terms.items()
    ]
    text = ""
    for _, factors, factor in sorted(terms):
        product = "*".join([str(abs(factor))] * (abs(factor) != 1 or not factors) + factors)
        text += f" {'-' if factor < 0 else '+'} {product}"
    return text.removeprefix(" + ").strip() or "0"


def _factors(monomial: tuple[Atom, ...], names: Mapping[Atom, str]) -> Iterator[str]:
    for text, repeats in groupby(sorted([_atom(each, names) for each in monomial])):
        yield text if (power := len(list(repeats))) == 1 else f"{text}**{power}"


def _atom(atom: Atom, names: Mapping[Atom, str]) -> str:
    parts = [_spelt(each, names) for each in atom.arguments]
    closed = [each if each.isalnum() else f"({each})" for each in parts]
    match atom.kind:
        case "unknown":
            return names[atom]
        case "min" | "max":
            return f"{atom.kind}({', '.join(parts)})"
        case "div" | "mod":
            return f"({closed[0]} {'//' if atom.kind == 'div' else '%'} {closed[1]})"
        case "wrap":
            return f"(({parts[0]} + {parts[1]} // 2) % {parts[1]} - {parts[1]} // 2)"
        case "choose":
            return f"({parts[1]} if {parts[0]} else {parts[2]})"
        case "nonnegative" | "zero":
            return f"({parts[0]} {'==' if atom.kind == 'zero' else '>='} 0)"
