"""Bindings that some path surely gets wrong: misaligned, or read where a part is overwritten."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import gcd
from typing import Literal, NamedTuple

from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.analysis.stream.launch.sightings import Launch, Sightings
from pyrepro_opt.analysis.stream.launch.signature import Signature, Signatures
from pyrepro_opt.analysis.timeline.dispatches import Dispatches, Piece
from pyrepro_opt.analysis.timeline.findings import Note
from pyrepro_opt.analysis.timeline.spans import Span, Truth, overlap
from pyrepro_opt.analysis.timeline.witness import shared_bytes
from pyrepro_opt.dialects.stream.claims import is_alignment
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.types import bit_width


class Fault(NamedTuple):
    kind: Literal["misaligned-binding", "partial-overlap"]
    message: str
    """It follows the op's name."""
    note: Note


class Faults:
    def __init__(self, sightings: Sightings) -> None:
        self._sightings = sightings
        self._signatures = Signatures()
        self._bodies = Dispatches()

    def of(self, op: CmdDispatch) -> list[Fault]:
        """The first of each kind. Raises IRError if what the kernel claims is ill-formed."""
        signatures = self._signatures.of(op)
        first: dict[str, Fault] = {}
        for launch in self._sightings.launches.get(op, ()):
            misaligned = [fault for each in signatures for fault in self._misaligned(launch, each)]
            for fault in (*misaligned, *self._overlaps(op, launch, signatures)):
                first.setdefault(fault.kind, fault)
        return list(first.values())

    def _misaligned(self, launch: Launch, signature: Signature) -> Iterator[Fault]:
        addresses = [self._sightings.address(each) for each in launch.slices]
        for what, arguments, values in (
            ("binding", signature.bindings, addresses),
            ("operand", signature.uniforms, launch.uniforms),
        ):
            for place, (argument, value) in enumerate(zip(arguments, values, strict=True)):
                wanted = signature.claims[argument].alignment
                if wanted and (miss := _miss(value, wanted)):
                    message = f"passes {what} #{place} {miss}, but its kernel needs {wanted}"
                    note = Note(argument, f"it has stream.alignment = {wanted}")
                    yield Fault("misaligned-binding", message, note)
        for place, tensors in enumerate(signature.tensors.values()):
            for tensor in tensors:
                wanted = (bit_width(tensor.type.element) or 0) // 8
                start = addresses[place] + signature.given(tensor.offset, launch.uniforms)
                if is_alignment(wanted) and (miss := _miss(start, wanted)):
                    message = f"has {tensor.type} in binding #{place} {miss}"
                    note = Note(tensor.subspan, f"each element has {counted(wanted, 'byte')}")
                    yield Fault("misaligned-binding", message, note)

    def _overlaps(
        self, op: CmdDispatch, launch: Launch, signatures: Sequence[Signature]
    ) -> Iterator[Fault]:
        accesses, slices = op.resource_accesses, launch.slices
        for reader, writer in product(range(len(slices)), repeat=2):
            if accesses[reader] != "ro" or accesses[writer] == "ro":
                continue
            read, written = slices[reader], slices[writer]
            if read.overlaps(written) is not Truth.YES:
                continue
            is_partial = read.equals(written) is Truth.NO
            unseen: list[list[Piece]] = [[]] * len(slices)
            bodies = [self._bodies.of_body(each.kernel, launch.uniforms) for each in signatures]
            for pieces in bodies or [unseen]:
                loads = _touched(read.span, pieces[reader], writes=False)
                for a, b in product(loads, _touched(written.span, pieces[writer], writes=True)):
                    if _clash(a, b, is_partial):
                        message = (
                            f"has binding #{reader} as read-only, but writes {shared_bytes(a, b)}"
                            f" of the same buffer through binding #{writer}"
                        )
                        note = Note(read.origin, "the buffer comes from here")
                        yield Fault("partial-overlap", message, note)


def _miss(value: Symbolic, alignment: int) -> str | None:
    """Words for a number that is never a multiple of the alignment."""
    modulus = gcd(value.period, alignment)
    if value.offset % modulus == 0:
        return None
    return f"at {value.offset % modulus} past a multiple of {modulus}"


def _touched(binding: Span, pieces: Sequence[Piece], writes: bool) -> list[Span]:
    """A binding that the code is not seen to use counts whole."""
    length = binding.end - binding.start
    return [
        Span(each.start, each.end or length, each.is_exact).moved(binding.start)
        for each in pieces or [Piece(writes)]
        if each.writes == writes
    ]


def _clash(read: Span, written: Span, is_partial: bool) -> bool:
    """Bindings that differ are suspect wherever the code may reach. Equal ones are in place or
    fused, and suspect only where a load and a store surely meet out of step."""
    if is_partial:
        return overlap(Span(*read[:2]), Span(*written[:2])) is Truth.YES
    return overlap(read, written) is Truth.YES and bool((read.start - written.start).constant)
