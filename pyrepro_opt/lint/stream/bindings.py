"""The rules on what a dispatch hands its kernel. Each reports only what some path surely does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import gcd

from pyrepro_opt.analysis.memory.dispatches import BindingAccess
from pyrepro_opt.analysis.numbers.symbolic import Symbolic
from pyrepro_opt.analysis.stream.launch.signature import Signature
from pyrepro_opt.analysis.stream.launch.table import Launch
from pyrepro_opt.analysis.timeline.findings import Note
from pyrepro_opt.analysis.timeline.spans import ByteRange, Truth, overlap
from pyrepro_opt.dialects.hal.commands import AnyDispatch
from pyrepro_opt.dialects.hal.executables import ExecutableLookup, Export
from pyrepro_opt.dialects.stream.async_ops import AsyncDispatch
from pyrepro_opt.dialects.stream.claims import KEYS, Claims, is_alignment, is_rebound
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.dialects.stream.types import BINDING
from pyrepro_opt.dialects.util.values import Null
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.diagnostics import counted
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.ir.types import bit_width
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.stream.rule import StreamFacts, StreamRule, origin, shared_bytes

_Faults = Iterator[tuple[str, Note]]
"""Each is a message that follows the op's name, and a note."""


class _LaunchRule(StreamRule):
    """Reports a dispatch for the first fault of any of the ways in which it is launched."""

    @classmethod
    def find(cls, function: Function, facts: StreamFacts) -> Iterator[Finding]:
        for op in function.walk(CmdDispatch):
            facts.signatures(op)  # It raises IRError for a claim that is ill-formed.
            launches = facts.launch_table.launches.get(op, ())
            faults = (each for launch in launches for each in cls.faults(op, launch, facts))
            if fault := next(faults, None):
                yield cls.at(op, f"'{op.name}' {fault[0]}").note(*fault[1])

    @classmethod
    def faults(cls, op: CmdDispatch, launch: Launch, facts: StreamFacts) -> _Faults:
        raise NotImplementedError


class MisalignedBinding(_LaunchRule, name="misaligned-binding", severity="error"):
    """A dispatch passes a binding at an address that its kernel cannot take.

    Code is generated for the `stream.alignment` of each argument, and for elements that lie at a
    multiple of their size. At any other address its loads trap, or take the wrong bytes.

    Example:
      !buffer = !stream.resource<external>
      stream.executable private @code {
        stream.executable.export public @kernel
        builtin.module {
          func.func @kernel(%out: !stream.binding {stream.alignment = 64 : index}) {
            return
          }
        }
      }
      util.func @f(%r: !buffer) -> !stream.timepoint {
    -   %at = arith.constant 4 : index
    +   %at = arith.constant 64 : index
        %c64 = arith.constant 64 : index
        %c128 = arith.constant 128 : index
        %done = stream.cmd.execute with(%r as %x: !buffer{%c128}) {
          stream.cmd.dispatch @code::@kernel {
            wo %x[%at for %c64] : !buffer{%c128}
          }
        } => !stream.timepoint
        util.return %done : !stream.timepoint
      }
    """

    @classmethod
    def faults(cls, op: CmdDispatch, launch: Launch, facts: StreamFacts) -> _Faults:
        addresses = [facts.launch_table.address(each) for each in launch.slices]
        for signature in facts.signatures(op):
            for what, arguments, values in (
                ("binding", signature.bindings, addresses),
                ("operand", signature.uniforms, launch.uniforms),
            ):
                for place, (argument, value) in enumerate(zip(arguments, values, strict=True)):
                    wanted = signature.claims[argument].alignment
                    if wanted and (miss := _miss(value, wanted)):
                        message = f"passes {what} #{place} {miss}, but its kernel needs {wanted}"
                        yield message, Note(argument, f"it has stream.alignment = {wanted}")
            for place, tensors in enumerate(signature.subspans):
                for tensor in tensors:
                    wanted = (bit_width(tensor.type.element) or 0) // 8
                    start = addresses[place] + signature.given(tensor.offset, launch.uniforms)
                    if is_alignment(wanted) and (miss := _miss(start, wanted)):
                        note = Note(tensor.op, f"each element has {counted(wanted, 'byte')}")
                        yield f"has {tensor.type} in binding #{place} {miss}", note


def _miss(value: Symbolic, alignment: int) -> str | None:
    """Words for a number that is never a multiple of the alignment."""
    modulus = gcd(value.period, alignment)
    if value.offset % modulus == 0:
        return None
    return f"at {value.offset % modulus} past a multiple of {modulus}"


class FalseClaim(_LaunchRule, name="false-claim", severity="error"):
    """A dispatch goes against what its kernel's arguments say of their slices.

    Code generation trusts `pyrepro.slice_index`, `written`, `invariant` and `aliased`. Infer them
    again after any change to the bindings.

    Example:
      !buffer = !stream.resource<external>
      stream.executable private @code {
        stream.executable.export public @kernel
        builtin.module {
    -     func.func @kernel(%out: !stream.binding {pyrepro.invariant = true}) {
    +     func.func @kernel(%out: !stream.binding {pyrepro.invariant = false}) {
            return
          }
        }
      }
      util.func @f(%r: !buffer) -> !stream.timepoint {
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %done = stream.cmd.execute with(%r as %x: !buffer{%c64}) {
          stream.cmd.dispatch @code::@kernel {
            wo %x[%c0 for %c64] : !buffer{%c64}
          }
        } => !stream.timepoint
        util.return %done : !stream.timepoint
      }
    """

    @classmethod
    def faults(cls, op: CmdDispatch, launch: Launch, facts: StreamFacts) -> _Faults:
        for signature in facts.signatures(op):
            for place, argument in enumerate(signature.bindings):
                claims, span = signature.claims[argument], launch.slices[place].span
                if claims == Claims(claims.alignment) or is_rebound(op, signature.kernel):
                    continue
                for field, truth in _false_claims(op, launch, signature, place):
                    if span.start != span.end:  # A run checks no empty binding.
                        note = Note(argument, f"that goes against the {KEYS[field]} of this")
                        yield f"passes a binding #{place} that {truth}", note


def _false_claims(
    op: CmdDispatch, launch: Launch, signature: Signature, place: int
) -> Iterator[tuple[str, str]]:
    """Each claim of a binding that is surely false, and what is so in its place."""
    claims = [signature.claims[each] for each in signature.bindings]
    own, slices = claims[place], launch.slices
    same = [slices[place].equals(each) for each in slices]
    for other, claimed in enumerate(claims if own.slice_index is not None else ()):
        if claimed.slice_index == own.slice_index and same[other] is Truth.NO:
            yield "slice_index", f"is not the slice of binding #{other}"
    writers = {each for each, mode in zip(same, op.resource_accesses, strict=True) if mode != "ro"}
    is_written = Truth.YES in writers
    if is_written or Truth.MAYBE not in writers:
        truth = "it writes" if is_written else "it does not write"
        if own.invariant == is_written:
            yield "invariant", truth
        if own.written == (not is_written):
            yield "written", truth
    for other, each in enumerate(slices if is_written and own.aliased is False else ()):
        if same[other] is Truth.NO and slices[place].overlaps(each) is Truth.YES:
            yield "aliased", f"is written and overlaps binding #{other}"


def has_open_claims(op: CmdDispatch, facts: StreamFacts) -> bool:
    """Whether its kernel claims anything but alignments that every launch is known to have."""
    for signature, launch in product(facts.signatures(op), facts.launch_table.launches.get(op, ())):
        values = [*map(facts.launch_table.address, launch.slices), *launch.uniforms]
        for argument, value in zip([*signature.bindings, *signature.uniforms], values, strict=True):
            claims = signature.claims[argument]
            if claims != Claims(claims.alignment) or value.divisor % (claims.alignment or 1):
                return True
    return False


class PartialOverlap(_LaunchRule, name="partial-overlap", severity="warning"):
    """A read-only range of a dispatch partly overlaps one that it writes.

    A kernel takes an input to be either the very range of an output, or to stay as it is. With
    ranges that are out of step, one workgroup overwrites what another has yet to read.

    Example:
      !buffer = !stream.resource<external>
      stream.executable private @code {
        stream.executable.export public @kernel
      }
      util.func @f(%r: !buffer) -> !stream.timepoint {
    -   %at = arith.constant 32 : index
    +   %at = arith.constant 64 : index
        %c0 = arith.constant 0 : index
        %c64 = arith.constant 64 : index
        %c128 = arith.constant 128 : index
        %done = stream.cmd.execute with(%r as %x: !buffer{%c128}) {
          stream.cmd.dispatch @code::@kernel {
            ro %x[%c0 for %c64] : !buffer{%c128},
            wo %x[%at for %c64] : !buffer{%c128}
          }
        } => !stream.timepoint
        util.return %done : !stream.timepoint
      }
    """

    @classmethod
    def faults(cls, op: CmdDispatch, launch: Launch, facts: StreamFacts) -> _Faults:
        accesses, slices = op.resource_accesses, launch.slices
        signatures = facts.signatures(op)
        for reader, writer in product(range(len(slices)), repeat=2):
            if accesses[reader] != "ro" or accesses[writer] == "ro":
                continue
            read, written = slices[reader], slices[writer]
            if read.overlaps(written) is not Truth.YES:
                continue
            is_partial = read.equals(written) is Truth.NO
            unseen: list[list[BindingAccess]] = [[]] * len(slices)
            bodies = [
                facts.footprints.of_kernel(op, each.kernel, launch.uniforms) for each in signatures
            ]
            for pieces in bodies or [unseen]:
                loads = _touched(read.span, pieces[reader], writes=False)
                for a, b in product(loads, _touched(written.span, pieces[writer], writes=True)):
                    if _clash(a, b, is_partial):
                        message = (
                            f"has binding #{reader} as read-only, but writes {shared_bytes(a, b)}"
                            f" of the same buffer through binding #{writer}"
                        )
                        yield message, origin(read.origin)


def _touched(binding: ByteRange, pieces: Sequence[BindingAccess], writes: bool) -> list[ByteRange]:
    """A binding that the code is not seen to use counts whole."""
    length = binding.end - binding.start
    return [
        ByteRange(each.start, each.end or length, each.is_exact).moved(binding.start)
        for each in pieces or [BindingAccess(writes)]
        if each.writes == writes
    ]


def _clash(read: ByteRange, written: ByteRange, is_partial: bool) -> bool:
    """Bindings that differ are suspect wherever the code may reach. Equal ones are in place or
    fused, and suspect only where a load and a store surely meet out of step."""
    if is_partial:
        return overlap(ByteRange(*read[:2]), ByteRange(*written[:2])) is Truth.YES
    return overlap(read, written) is Truth.YES and bool((read.start - written.start).constant)


class WrongArguments(StreamRule, name="wrong-arguments", severity="error"):
    """A dispatch does not pass what its executable takes.

    The verifier compares the two only for `stream.cmd.dispatch`. Elsewhere the kernel would read
    bindings or constants that are not there.

    Example:
      !buffer = !stream.resource<transient>
      stream.executable private @code {
        stream.executable.export public @kernel
        builtin.module {
    -     func.func @kernel(%in: !stream.binding, %out: !stream.binding) {
    +     func.func @kernel(%out: !stream.binding) {
            return
          }
        }
      }
      util.func @f(%n: index) -> !buffer {
        %r = stream.async.dispatch @code::@kernel() : () -> !buffer{%n}
        util.return %r : !buffer
      }
    """

    @classmethod
    def find(cls, function: Function, facts: StreamFacts) -> Iterator[Finding]:
        for op in function.walk(AsyncDispatch):
            ranges = len(op.resource_operand_sizes)
            passed = ranges + op.ties().count(None), len(op.resource_operands) - ranges
            for kernel in filter(None, [each.function() for each in op.exports()]):
                bindings = (types := kernel.signature.inputs).count(BINDING)
                if passed != (taken := (bindings, len(types) - bindings)):
                    yield cls._mismatch(op, passed, kernel, taken)
        for command in function.walk(AnyDispatch):
            yield from cls._of_command(command)

    @classmethod
    def _of_command(cls, op: AnyDispatch) -> Iterator[Finding]:
        passed, loaded = (len(op.binding_buffers), len(op.constants)), op.executable.op
        if export := op.export():
            if passed != (taken := (len(export.layout.bindings), export.layout.constants)):
                yield cls._mismatch(op, passed, export, taken)
        elif isinstance(loaded, Null):
            yield cls.at(op, f"'{op.name}' takes an executable that is null")
        elif isinstance(loaded, ExecutableLookup) and op.entry_point.constant_int is not None:
            executable = lookup(op, SymbolRef((loaded.executable,)))
            ordinals = {each.ordinal for each in executable.walk(Export)} if executable else set()
            if ordinals and ordinals.isdisjoint((op.entry_point.constant_int, None)):
                yield cls.at(op, f"'{op.name}' names an export that @{loaded.executable} lacks")

    @classmethod
    def _mismatch(
        cls, op: Op, passed: tuple[int, int], callee: Op, taken: tuple[int, int]
    ) -> Finding:
        ours, theirs = (
            f"{counted(bindings, 'binding')} and {counted(numbers, 'number')}"
            for bindings, numbers in (passed, taken)
        )
        return cls.at(op, f"'{op.name}' passes {ours}").note(callee, f"this takes {theirs}")
