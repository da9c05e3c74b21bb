"""The rules on what a dispatch hands its kernel."""

from pyrepro_opt.lint.findings import Rule


class MisalignedBinding(Rule, name="misaligned-binding", severity="warning"):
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


class PartialOverlap(Rule, name="partial-overlap", severity="warning"):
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
