"""IREE's flags for the phase that our steps replace."""

from __future__ import annotations

from pyrepro_opt.analysis.stream.limits import UNLIMITED, Limits
from pyrepro_opt.compile.flags import Flags
from pyrepro_opt.dialects.stream.attributes import ResourceConfig
from pyrepro_opt.ir.diagnostics import NOWHERE, Diagnostic, UsageError, emit
from pyrepro_opt.ir.op import Op


def check_settings(flags: Flags) -> None:
    if flags.is_on("iree-stream-emulate-memset"):
        raise UsageError(
            "--iree-stream-emulate-memset is not supported: our plans keep their fills"
        )
    if flags.is_on("split-input-file"):
        raise UsageError("--split-input-file is not supported: give one program")
    for flag in flags.only("iree-stream-partitioning-favor", "iree-scheduling-initialization-mode"):
        emit(Diagnostic("warning", NOWHERE, f"{flag} changes only IREE's own plan, and not ours"))


def changes_conversion(flags: Flags) -> bool:
    """Whether some flag is for IREE's own way from Flow to Stream."""
    return flags.is_on("iree-stream-experimental-*")


def set_limits(root: Op, flags: Flags) -> None:
    """Gives the steps the limits on buffers that flags set. As in IREE, those in the IR win."""
    if not list(flags.only("iree-stream-resource-*")) or "stream.resources" in root.attributes:
        return

    def number(name: str, default: int) -> int:
        value = flags.value(f"iree-stream-resource-{name}")
        try:
            return default if value is None else min(int(value, 0), UNLIMITED)
        except ValueError:
            raise UsageError(f"--iree-stream-resource-{name} must be a number") from None

    alignment = number("min-offset-alignment", Limits().offset_alignment)
    is_discrete = flags.value("iree-stream-resource-memory-model") == "discrete"
    config = ResourceConfig.of(
        max_allocation_size=number("max-allocation-size", UNLIMITED),
        min_buffer_offset_alignment=alignment,
        max_buffer_range=number("max-range", UNLIMITED),
        min_buffer_range_alignment=alignment,
        index_bits=number("index-bits", 64),
        alias_mutable_bindings=flags.is_on("iree-stream-resource-alias-mutable-bindings"),
        memory_model="Discrete" if is_discrete else "Unified",
    )
    root.attributes = {**root.attributes, "stream.resources": config}


def finishing_passes(flags: Flags) -> str:
    """What IREE does between allocation and HAL. docs/guides/stream.md says why for the rest."""
    name = "iree-scheduling-optimize-bindings"
    fuses = str(flags.value(name) is None or flags.is_on(name)).lower()
    passes = ["util.func(convert-scf-to-cf)"]
    passes += f"iree-stream-optimization-pipeline{{optimize-bindings={fuses}}}", "symbol-dce"
    if form := flags.value("iree-scheduling-dump-statistics-format"):
        file = flags.value("iree-scheduling-dump-statistics-file") or ""
        passes.append(f'iree-stream-dump-statistics{{output-format={form} output-file="{file}"}}')
    return f"builtin.module({','.join(passes)})"
