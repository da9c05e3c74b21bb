"""Small programs whose reports can be worked out by hand."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "testdata/examples"
MAIN_JOB = "--pass-pipeline=refine-usage,schedule-execution,inject-sync,reuse-allocations"

LOAD = "hivm.hir.load ins(%in : !global) outs(%x : !tile)"
ABS = "hivm.hir.vabs ins(%x : !tile) outs(%y : !tile)"
STORE = "hivm.hir.store ins(%y : !tile) outs(%out : !global)"
DRAIN = "hivm.hir.pipe_barrier[<PIPE_ALL>]"
FIRST_LINE = 8


def flag(source, target):
    pipes = f"[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID0>]"
    return [f"hivm.hir.set_flag{pipes}", f"hivm.hir.wait_flag{pipes}"]


def kernel(*lines):
    """`lines` start at FIRST_LINE. %x is the first 256 bytes of UB, and %y the next."""
    body = "\n".join(lines)
    return f"""!global = memref<64xf32, #hivm.address_space<gm>>
!tile = memref<64xf32, #hivm.address_space<ub>>
func.func @k(%in: !global, %out: !global) attributes {{hacc.entry}} {{
%c0 = arith.constant 0 : i64
%c256 = arith.constant 256 : i64
%x = hivm.hir.pointer_cast(%c0) : !tile
%y = hivm.hir.pointer_cast(%c256) : !tile
{body}
return
}}
"""


SYNCED = kernel(LOAD, *flag("MTE2", "V"), ABS, *flag("V", "MTE3"), STORE, DRAIN)

# 64 bytes are copied twice within 256, so that at most 128 are alive.
SLAB = """!t = !stream.resource<transient>
util.func public @f() {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %one = arith.constant 1 : i32
  %slab, %ready = stream.resource.alloca uninitialized : !t{%c256} => !stream.timepoint
  %done = stream.cmd.execute await(%ready) => with(%slab as %s: !t{%c256}) {
    stream.cmd.fill %one, %s[%c0 for %c64] : i32 -> !t{%c256} loc("model.py":3:1)
    stream.cmd.copy %s[%c0], %s[%c64], %c64 : !t{%c256} -> !t{%c256} loc("model.py":4:1)
    stream.cmd.copy %s[%c64], %s[%c128], %c64 : !t{%c256} -> !t{%c256}
  } => !stream.timepoint
  %freed = stream.resource.dealloca await(%done) => %slab : !t{%c256} => !stream.timepoint
  util.return
}
"""
DYNAMIC = SLAB.replace("@f()", "@f(%view: !hal.buffer_view)").replace(
    "%c256 = arith.constant 256 : index",
    "%n = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index\n"
    "%k = arith.constant 256 : index\n%c256 = arith.muli %n, %k : index",
)


def line(entry):
    return int(entry["location"].split(":")[-2])
