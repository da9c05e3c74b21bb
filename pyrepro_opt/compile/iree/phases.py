"""How far IREE has already taken an input.

Only IREE can read all of its inputs, so this goes by marks in the text.
"""

from __future__ import annotations

import re

from pyrepro_opt.compile.flags import Flags
from pyrepro_opt.ir.diagnostics import UsageError

PHASES = (
    "start", "input", "abi", "preprocessing", "global-optimization", "dispatch-creation", "flow",
    "stream", "executable-sources", "executable-configurations", "executable-targets", "hal", "vm",
    "end",
)  # fmt: skip
FLOW, STREAM, END = (PHASES.index(each) for each in ("flow", "stream", "end"))


def stated_phase(flags: Flags, name: str) -> int | None:
    """That of `compile-from` or `compile-to`."""
    if (phase := flags.value(name)) is not None and phase not in PHASES:
        raise UsageError(f"--{name} must be one of {', '.join(PHASES)}")
    return None if phase is None else PHASES.index(phase)


def may_be_lowered(bytecode: bytes) -> bool:
    """Its table of strings shows whether a device has been chosen. If not, it is a source."""
    return b"hal.device.target" in bytecode or b"stream\0" in bytecode


def has_op(text: bytes, *names: bytes) -> bool:
    """Whether a line starts with an op whose name starts so. Comments do not count."""
    for name in names:
        for found in re.finditer(re.escape(name), text):
            before = text[text.rfind(b"\n", 0, found.start()) + 1 : found.start()]
            if re.fullmatch(rb'\s*(%[^=/]*=\s*)?"?', before):
                return True
    return False


def is_stream(text: bytes) -> bool:
    return has_op(text, b"stream.async.", b"stream.tensor.") and not has_op(text, b"flow.")


def has_commands(text: bytes) -> bool:
    return has_op(text, b"stream.cmd.")


def phase_of(text: bytes) -> int:
    """Stream before allocation counts as Flow, since IREE's Stream phase is still to come."""
    if has_commands(text):
        return STREAM
    if b"#hal.device.target" not in text:
        return 0
    is_outlined = has_op(text, b"flow.executable") and not has_op(
        text, b"flow.dispatch.workgroups", b"flow.dispatch.region"
    )
    return FLOW if is_stream(text) or (is_outlined and b"iree.abi.stub" in text) else 0


def has_layouts(flow: bytes) -> bool:
    """Whether a tensor has an encoding that the target's code generator must resolve."""
    return re.search(rb"#iree_encoding\.(encoding|padding|layout|matmul_k)\b", flow) is not None
