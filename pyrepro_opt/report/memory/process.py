"""The whole process: what loading leaves in memory, with each call on top of that."""

from __future__ import annotations

from collections.abc import Sequence

from pyrepro_opt.analysis.stream.loading import Loading, Resident
from pyrepro_opt.report.content import Bar, Bars, Block, Heading, Json, Table, size_text
from pyrepro_opt.report.memory.buffers import BRIEF, device_text
from pyrepro_opt.report.memory.dimensions import SizedCall

_KINDS = {
    "weight": "weights",
    "copy": "copies of weights",
    "computed": "computed constants",
    "state": "state",
}
_NAMED_SOURCES = 3


def overview(loading: Loading, calls: Sequence[tuple[SizedCall, SizedCall | None]]) -> list[Block]:
    """Each call comes with its plan under `favor=memory`, if there is one."""
    if loading.peak == 0:
        return []
    blocks: list[Block] = [Heading("Memory of the process")]
    if loading.peak is None or loading.size is None:
        return [*blocks, "It is unknown, since only a run can know what the initializers allocate."]
    stays = [(_KINDS[kind], size or 0) for kind, size in _by_kind(loading).items()]
    passing = "for loading", loading.peak - loading.size
    bars = [Bar("While loading", [*stays, passing]), Bar("Between calls", stays)]
    for call, leaner in calls:
        for name, each in ((f"In @{call.function.symbol_name}", call), ("favor=memory", leaner)):
            if each and each.size is not None and (each is call or each.size != call.size):
                bars.append(Bar(name, [*stays, ("for the call", each.size)]))
    blocks.append(Bars("The most that is allocated, on all devices", bars))
    if idle := _idle(loading):
        blocks.append(f"Globals keep {size_text(idle)} that only initializers use.")
    return blocks


def residents(loading: Loading) -> list[Block]:
    found = sorted(loading.residents, key=lambda each: -(each.size or 0))
    has_devices = len({each.allocation.devices for each in found}) > 1
    rows = [
        [
            "unknown" if each.size is None else size_text(each.size),
            each.name,
            _what(each) + ", which only initializers use" * loading.is_idle(each),
            device_text(each.allocation.devices) * has_devices,
        ]
        for each in found
    ]
    title = f"Held in globals: {size_text(sum(each.size or 0 for each in found))}"
    table = Table(title, ["Size", "Name", "What", "Device"], rows, 1, BRIEF)
    return [Heading("Memory of the initializers"), table] if rows else []


def process_data(loading: Loading, calls: Sequence[SizedCall]) -> Json:
    kinds, sizes = _by_kind(loading), [loading.size, loading.peak, *[each.size for each in calls]]
    stays, peak, *of_calls = (each or 0 for each in sizes)
    return {
        "peak": None if None in sizes else max(peak, stays + max(of_calls, default=0)),
        "loading_peak": loading.peak,
        "resident": loading.size,
        "weights": kinds["weight"],
        "copies": kinds["copy"],
        "computed": kinds["computed"],
        "state": kinds["state"],
        "idle": _idle(loading),
        "globals": [
            {
                "name": each.name,
                "kind": each.kind,
                "size": each.size,
                "devices": [name or None for name in each.allocation.devices],
                "sources": [source.name for source in each.sources],
                "idle": loading.is_idle(each),
            }
            for each in loading.residents
        ],
    }


def _by_kind(loading: Loading) -> dict[str, int | None]:
    found = loading.residents
    sizes = {kind: [each.size for each in found if each.kind == kind] for kind in _KINDS}
    return {kind: None if None in some else sum(filter(None, some)) for kind, some in sizes.items()}


def _idle(loading: Loading) -> int:
    return sum(each.size or 0 for each in loading.residents if loading.is_idle(each))


def _what(resident: Resident) -> str:
    names = [each.name for each in resident.sources]
    more = f" and {len(names) - _NAMED_SOURCES} more" * (len(names) > _NAMED_SOURCES)
    made = f"made from {', '.join(names[:_NAMED_SOURCES])}{more}"
    if resident.kind == "copy":
        return made
    return resident.kind + f", {made}" * bool(names)
