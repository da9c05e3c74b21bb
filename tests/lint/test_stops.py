"""What stops a run is never proved clean: a small program for each way in which a run can stop.

The linter must report it, or else print the assumption that the run breaks.
docs/reference/hazards.md lists the stops that no verdict speaks of.
"""

import re
from typing import NamedTuple

import hal_programs as hal
import numpy as np
import pytest

from pyrepro_opt import IRError, Verdict, lint, load, parse
from pyrepro_opt.device import DeviceError
from pyrepro_opt.run import cores


class Stop(NamedTuple):
    text: str
    error: str
    """A pattern for the message of the run."""
    finding: str
    """A rule, with a "?" for a "may", or words of the assumption."""
    inputs: tuple = ()


NUMBERS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4, 6, 8, 16, 40, 64))
NUMBERS += "\n%minus = arith.constant -4 : index\n%v = arith.constant 7 : i32"
BYTES = np.zeros(16, np.int8)


def stream(*lines, before="", arguments=""):
    """`%r` is a buffer of 16 bytes."""
    body = "\n".join(lines).replace("!16", "!r{%c16}")
    return f"""!r = !stream.resource<transient>\n!t = !stream.timepoint\n{before}
    util.func public @main({arguments}) {{
      {NUMBERS}
      %r = stream.resource.alloc : !r{{%c16}}
      {body}
      util.return
    }}"""


def execute(command, name="%done", after="", on="%r"):
    waits = f"await({after}) => " if after else ""
    return f"{name} = stream.cmd.execute {waits}with({on} as %x: !16) {{\n{command}\n}} => !t"


def fill(at="%c0", length="%c8"):
    return f"stream.cmd.fill %v, %x[{at} for {length}] : i32 -> !16"


def copy(source, target):
    return f"stream.cmd.copy %x[{source}], %x[{target}], %c8 : !16 -> !16"


def free(name, after):
    return f"{name} = stream.resource.dealloca await({after}) => %a : !16 => !t"


def code(parameters, body=""):
    return f"""!w = !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4xi32>>
    stream.executable private @e {{
      stream.executable.export public @k
      builtin.module {{ func.func @k({parameters}) {{\n{body}\nreturn }} }}
    }}"""


def launch(at, length="%c8"):
    return execute(f"stream.cmd.dispatch @e::@k {{ wo %x[{at} for {length}] : !16 }}")


ALLOCA = "%a, %made = stream.resource.alloca uninitialized : !16 => !t"
IMPORT = "%i = stream.tensor.import %in : !hal.buffer -> tensor<16xi8> in !16"
STORES = """%c0 = arith.constant 0 : index
%s = stream.binding.subspan %b[%c0] : !stream.binding -> !w
%t = arith.constant dense<1> : tensor<4xi32>
iree_tensor_ext.dispatch.tensor.store %t, %s, offsets = [0], sizes = [4], strides = [1]
    : tensor<4xi32> -> !w"""
STAGED = """%s, %done = stream.async.execute with() -> !stream.resource<staging>{%c16} {
  %0 = stream.async.splat %v : i32 -> !16
  %1 = stream.async.transfer %0 : !16 -> !stream.resource<staging>{%c16}
  stream.yield %1 : !stream.resource<staging>{%c16}
} => !t"""
READY = "%w = stream.timepoint.await %done => %s : !stream.resource<staging>{%c16}"
LOAD = "%l = stream.async.load {}[{}] : !stream.resource<staging>{{%c16}} -> i32"
IN_PLACE = "-> %r as !16"

ASYNC = {
    "fill at an offset": Stop(
        stream(f"%f = stream.async.fill %v, %r[%c2 to %c6 for %c4] : i32 {IN_PLACE}"),
        "cannot start a pattern", "misaligned-fill"),
    "splat of a length": Stop(
        stream("%s = stream.async.splat %v : i32 -> !r{%c6}"), "cannot fill", "misaligned-fill"),
    "splat of any length": Stop(
        stream("%s = stream.async.splat %v : i32 -> !r{%n}", arguments="%n: index"),
        "cannot fill", "a whole number of patterns", (6,)),
    "slice": Stop(
        stream("%s = stream.async.slice %r[%c8 to %c40] : !16 -> !16"),
        "not within", "out-of-bounds"),
    "negative size": Stop(
        stream("%s = stream.async.alloca : !r{%minus}"), "cannot have -4", "out-of-bounds"),
    "constant": Stop(
        stream("%s = stream.async.constant : !r{%c4} = dense<1> : tensor<4xi32>"),
        "16 bytes of data", "out-of-bounds"),
    "load past the end": Stop(
        stream(STAGED, READY, LOAD.format("%w", "%c16")), "not within", "out-of-bounds"),
    "early load": Stop(stream(STAGED, LOAD.format("%s", "%c0")), "race|not.ready", "not-ready"),
    "arguments": Stop(
        stream("%s = stream.async.dispatch @e::@k() : () -> !16", before=code("")),
        "passes 1 and 0", "wrong-arguments"),
    "unset global": Stop(
        stream("%s = util.global.load @g : !r", before="util.global private mutable @g : !r"),
        "nothing has stored", "null-handle"),
    "global that another call sets": Stop(
        stream("%s = util.global.load @g : !r", "util.global.store %r, @g : !r",
               before="util.global private mutable @g : !r"),
        "nothing has stored", "no handle is null"),
    "export": Stop(
        stream("%e = stream.tensor.export %r : tensor<64xi8> in !r{%c64} -> !hal.buffer_view"),
        "not within", "out-of-bounds"),
    "small argument": Stop(
        stream(IMPORT, execute(fill(), on="%i"), "%w = stream.timepoint.await %done => %i : !16",
               arguments="%in: !hal.buffer"),
        "not within", "as large as the program says", (BYTES[:4],)),
}  # fmt: skip

COMMANDS = {
    "race": Stop(stream(execute(fill()), execute(fill(), "%other")), "race", "race"),
    "concurrent": Stop(
        stream(execute(f"stream.cmd.concurrent {{\n{fill()}\n{fill()}\n}}")), "race", "race"),
    "before allocation": Stop(
        stream(ALLOCA, execute(fill(), on="%a"), free("%f", "%done")),
        "use-before-allocation", "use-before-allocation"),
    "after free": Stop(
        stream(ALLOCA, free("%f", "%made"), execute(fill(), after="%f", on="%a")),
        "use-after-free", "use-after-free"),
    "double free": Stop(
        stream(ALLOCA, free("%f", "%made"), free("%g", "%f")), "double-free", "double-free"),
    "past the end": Stop(stream(execute(fill("%c16"))), "not within", "out-of-bounds"),
    "before the start": Stop(stream(execute(fill("%minus"))), "not within", "out-of-bounds"),
    "perhaps before the start": Stop(
        stream("%k = arith.minui %n, %c1 : index", "%m = arith.muli %k, %minus : index",
               execute(fill("%m")), arguments="%n: index"),
        "not within", "out-of-bounds?", (1,)),
    "negative length": Stop(stream(execute(fill("%c8", "%minus"))), "not within", "out-of-bounds"),
    "subview": Stop(
        stream("%u = stream.resource.subview %r[%c8] : !16 -> !16"), "not within", "out-of-bounds"),
    "flush": Stop(
        stream(execute("stream.cmd.flush %x[%c8 for %c16] : !16")), "not within", "out-of-bounds"),
    "fill at an offset": Stop(stream(execute(fill("%c2"))), "cannot start", "misaligned-fill"),
    "fill of a length": Stop(stream(execute(fill("%c0", "%c6"))), "cannot fill", "misaligned-fill"),
    "fill at any offset": Stop(
        stream("%k = arith.minui %n, %c4 : index", execute(fill("%k")), arguments="%n: index"),
        "cannot start", "misaligned-fill?", (2,)),
    "fill through a view": Stop(
        stream("%w = stream.resource.alloc : !r{%c64}",
               "%u = stream.resource.subview %w[%c2] : !r{%c64} -> !16", execute(fill(), on="%u")),
        "cannot start", "misaligned-fill"),
    "fill through a global": Stop(
        stream("%u = util.global.load @g : !r", execute(fill(), on="%u"),
               "%z = stream.timepoint.await %done => %u : !16",
               before=f"""util.global private @g : !r
               util.initializer {{
                 {NUMBERS}
                 %w = stream.resource.alloc : !r{{%c64}}
                 %u = stream.resource.subview %w[%c2] : !r{{%c64}} -> !r{{%c16}}
                 util.global.store %u, @g : !r
                 util.return
               }}"""),
        "cannot start", "misaligned-fill"),
    "copy": Stop(stream(execute(copy("%c0", "%c4"))), "overlap", "overlapping-copy"),
    "copy onto itself": Stop(stream(execute(copy("%c0", "%c0"))), "overlap", "overlapping-copy"),
    "copy to any offset": Stop(
        stream("%k = arith.minui %n, %c8 : index", execute(copy("%c0", "%k")),
               arguments="%n: index"),
        "overlap", "overlapping-copy?", (4,)),
    "past a binding": Stop(
        stream(launch("%c0"), before=code("%b: !stream.binding", STORES)),
        "not within|there are only", "out-of-bounds"),
    "alignment": Stop(
        stream(launch("%c4"), before=code("%b: !stream.binding {stream.alignment = 8 : index}")),
        "not aligned", "misaligned-binding"),
    "any alignment": Stop(
        stream("%k = arith.minui %n, %c8 : index", launch("%k"), arguments="%n: index",
               before=code("%b: !stream.binding {stream.alignment = 8 : index}")),
        "not aligned", "what kernels claim", (4,)),
    "claim": Stop(
        stream(launch("%c0"), before=code("%b: !stream.binding {pyrepro.written = false}")),
        "which binding #0 writes", "false-claim"),
}  # fmt: skip

RUN = hal.FILL, hal.FINALIZE, hal.submit()
SIGNAL = "hal.fence.signal<%first : !hal.fence>"
COPY = "source(%buffer : !hal.buffer)[%c0] target(%buffer : !hal.buffer)[%c1] length(%c8)"


def queued(op, rest, wait="%none", signal="%first"):
    return f'hal.device.queue.{op}{hal.DEVICE} wait({wait}) signal({signal}) {rest} flags("None")'


def recorded(command, **settings):
    return hal.program(command, hal.FINALIZE, hal.submit(**settings))


def queue_fill(buffer="%buffer", at="%c0", **fences):
    target = f"target({buffer} : !hal.buffer)[{at}] length(%c8) pattern(%seven : i32)"
    return queued("fill", target, **fences)


def memoized(*lines, mode="None", region=hal.FILL):
    """Twice, it makes a buffer `%own`, submits the memoized commands, and goes on with `lines`."""
    create = re.search(r"%cb = .*?: !hal.command_buffer", hal.program(mode=mode), re.S)[0]
    fence = 'hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence'
    wait = 'hal.fence.await until([%end]) timeout_millis(%seven) flags("None") : i32'
    body = [
        "scf.for %i = %c0 to %c16 step %c8 {",
        *[f"%{name} = {fence}" for name in ("made", "used", "end")],
        "%own = " + queued("alloca", "pool(%entry) type(%type) usage(%usage)", signal="%made"),
        ": !hal.buffer{%c24}",
        f"%memo = hal.device.memoize{hal.DEVICE} -> !hal.command_buffer {{",
        *[each.replace("%cb", "%new") for each in (create, region, hal.FINALIZE)],
        "hal.return %new : !hal.command_buffer\n}",
        hal.submit("%made", "%used").replace("%cb", "%memo"),
        *lines,
        queued("dealloca", "buffer(%own : !hal.buffer)", "%used", "%end"),
        f"%waited = {wait}\n}}",
    ]
    return hal.program(*body, done="%none")


ASSERT = (
    'hal.buffer.assert<%buffer : !hal.buffer> message("m") allocator(%allocator : !hal.allocator)'
    " minimum_length({}) type(DeviceVisible) usage({})"
)
HAL = {
    "no barrier": Stop(hal.program(hal.FILL, *RUN), "race", "race"),
    "barrier of other stages": Stop(
        hal.program(hal.FILL, hal.barrier("Dispatch", "Dispatch"), *RUN), "race", "race"),
    "no signal": Stop(hal.program(), "deadlock", "deadlock"),
    "two signals": Stop(hal.program(SIGNAL, SIGNAL), "signalled twice", "double-signal"),
    "two queued signals": Stop(
        hal.program(*RUN, queued("barrier", "")), "signalled twice", "double-signal"),
    "signal of a join": Stop(
        hal.program('%j = hal.fence.join at([%first, %second]) flags("None") -> !hal.fence',
                    SIGNAL.replace("%first", "%j"), done="%none"),
        "stands for other work", "double-signal?"),
    "failed fence": Stop(
        hal.program("hal.fence.fail<%first : !hal.fence> status(%seven)"),
        "fails its fence", "always-fails"),
    "finalized": Stop(hal.program(hal.FINALIZE, *RUN), "finalized already", "command-buffer-state"),
    "unfinished": Stop(hal.program(hal.submit()), "not finalized", "command-buffer-state"),
    "category": Stop(
        hal.program(*RUN, categories="Dispatch"), "for Transfer", "command-buffer-state"),
    "one-shot": Stop(
        hal.program(*RUN, hal.submit("%first", "%second")), "second time", "command-buffer-state"),
    "memoized one-shot": Stop(memoized(mode="OneShot"), "second time", "command-buffer-state"),
    "memoized transient": Stop(
        memoized(region=hal.FILL.replace("%buffer", "%own")), "use-after-free", "use-after-free"),
    "usage": Stop(hal.program(*RUN, usage="DispatchStorage"), "needs the usage", "buffer-usage"),
    "memory type": Stop(hal.program(*RUN, memory="HostLocal"), "DeviceVisible", "buffer-usage"),
    "asserted usage": Stop(
        hal.program(ASSERT.format("%c8", "MappingScoped"), SIGNAL), "to be", "buffer-usage"),
    "asserted length": Stop(
        hal.program("%n = arith.constant 64 : index", ASSERT.format("%n", "Transfer"), SIGNAL),
        "needs 64 bytes", "out-of-bounds"),
    "slot": Stop(
        recorded(hal.dispatch("%c1 : index"), slot="%c0"), "names slot 1", "out-of-bounds"),
    "table": Stop(recorded(hal.FILL, slot="%c16"), "not within", "out-of-bounds"),
    "fill": Stop(recorded(hal.FILL.replace("[%c0,", "[%c1,")), "cannot start", "misaligned-fill"),
    "fill through a slot": Stop(
        recorded(hal.FILL.replace("%buffer : !hal.buffer", "%c0 : index"), slot="%c1"),
        "cannot start", "misaligned-fill"),
    "queued fill": Stop(hal.program(queue_fill(at="%c1")), "cannot start", "misaligned-fill"),
    "copy": Stop(
        recorded(f'hal.command_buffer.copy_buffer{hal.CB} {COPY} flags("None")'),
        "overlap", "overlapping-copy"),
    "copy between a slot and its buffer": Stop(
        recorded(f'hal.command_buffer.copy_buffer{hal.CB} {COPY} flags("None")'.replace(
            "source(%buffer : !hal.buffer)", "source(%c0 : index)"), slot="%c0"),
        "overlap", "overlapping-copy"),
    "queued copy": Stop(hal.program(queued("copy", COPY)), "overlap", "overlapping-copy"),
    "null buffer": Stop(
        hal.program("%no = util.null : !hal.buffer", queue_fill("%no")), "null", "null-handle"),
    "null command buffer": Stop(
        hal.program("%no = util.null : !hal.command_buffer", hal.submit().replace("%cb", "%no")),
        "null", "null-handle"),
    "null executable": Stop(
        recorded("%no = util.null : !hal.executable\n" + hal.dispatch().replace("%exe", "%no")),
        "null", "wrong-arguments"),
    "export": Stop(
        recorded("%no = arith.constant 3 : i64\n" + hal.dispatch().replace("%entry", "%no")),
        "names an export", "wrong-arguments"),
    "layout": Stop(
        recorded(hal.dispatch().replace(" constants([%seven])", "")),
        "other constants", "wrong-arguments"),
}  # fmt: skip


def host(*lines, arguments=""):
    return "\n".join([f"util.func public @main({arguments}) {{", NUMBERS, *lines, "util.return }"])


DIVIDE = "%q = arith.remui %c8, {} : index"
HOST = {
    "division": Stop(host(DIVIDE.format("%c0")), "zero", "always-fails"),
    "division in a branch": Stop(
        host("scf.if %p {", DIVIDE.format("%c0"), "}", arguments="%p: i1"),
        "zero", "always-fails?", (1,)),
    "division by an input": Stop(
        host(DIVIDE.format("%n"), arguments="%n: index"), "zero", "no divisor is zero", (0,)),
    "step": Stop(
        host("scf.for %i = %c0 to %c8 step %n {}", arguments="%n: index"),
        "step", "a positive step", (0,)),
    "status": Stop(host("util.status.check_ok %v"), "status 7", "always-fails"),
    "assumption": Stop(
        host("%a = util.assume.int %c6<udiv = 4> : index"), "assumes", "always-fails"),
    "assertion": Stop(
        host('cf.assert %p, "no"', arguments="%p: i1"), "failed", "own assertions hold", (0,)),
    "memref": Stop(
        host("%m = memref.alloc() : memref<4xf32>", "%e = memref.load %m[%c8] : memref<4xf32>"),
        "out-of-bounds", "only within its bounds"),
    "unreachable": Stop(host("util.scf.unreachable"), "was reached", "always-fails"),
}  # fmt: skip

TYPES = """!gm = memref<64xf32, #hivm.address_space<gm>>
!any = memref<?xf32, #hivm.address_space<gm>>
!tile = memref<64xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<64xf32, #hivm.address_space<ub>>
!part = memref<?xf32, strided<[1]>, #hivm.address_space<ub>>
"""
FLOATS = np.zeros(64, np.float32)
DRAIN = "hivm.hir.pipe_barrier[<PIPE_ALL>]"
GET, PUT = (
    "hivm.hir.load ins(%x : !gm) outs(%u : !ub)",
    "hivm.hir.store ins(%u : !ub) outs(%x : !gm)",
)
SET, WAIT = (f"hivm.hir.{op}_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]" for op in ("set", "wait"))
FREE = "memref.dealloc %u : !ub"


def kernel(*lines, x="!gm", at=0, end=DRAIN, name="main", core=""):
    """`%u` is a buffer at that address, or with None an allocation."""
    buffer = "%u = memref.alloc() : !ub"
    if at is not None:
        buffer = f"%at = arith.constant {at} : i64\n%u = hivm.hir.pointer_cast(%at) : !ub"
    kind = core and f", hivm.func_core_type = #hivm.func_core_type<{core}>"
    head = f"func.func @{name}(%x: {x}, %n: index) attributes {{hacc.entry{kind}}} {{"
    return "\n".join([TYPES * (core != "AIV"), head, NUMBERS, buffer, *lines, end, "return\n}"])


def tile(at, x="!gm"):
    return f"%t = memref.subview %x[{at}] [64] [1] : {x} to !tile", GET.replace(
        "%x : !gm", "%t : !tile"
    )


def loop(upper, *lines, step="%c1", counter="%i"):
    return "\n".join([f"scf.for {counter} = %c0 to {upper} step {step} {{", *lines, "}"])


def mixed(cube, vector):
    halves = (cube, "aic", "AIC"), (vector, "aiv", "AIV")
    return "\n".join(kernel(*lines, name=f"main_mix_{s}", core=core) for lines, s, core in halves)


def signal(id, core="CUBE"):
    pipe = "PIPE_FIX" if core == "CUBE" else "PIPE_MTE3"
    return f"hivm.hir.sync_block_set[<{core}>, <{pipe}>, <PIPE_S>] flag = {id}"


def wait(id, core="VECTOR"):
    return f"hivm.hir.sync_block_wait[<{core}>, <PIPE_FIX>, <PIPE_S>] flag = {id}"


SIZE = "%size = memref.dim %x, %c0 : !any"
AS_ID = "%id = arith.index_cast %n : index to i64"
PART = "%p = memref.subview %u[0] [{}] [1] : !ub to !part"
GET_PART = GET.replace("%u : !ub", "%p : !part")


def on_chip(text, error, finding, n=1, x=FLOATS):
    return Stop(text, error, finding, (x, n))


KERNELS = {
    "race": on_chip(kernel(GET, PUT), "race", "race"),
    "no set": on_chip(kernel(WAIT), "deadlock", "deadlock"),
    "set twice": on_chip(kernel(SET, SET, WAIT, WAIT), "set twice", "unbalanced-flag"),
    "left set": on_chip(kernel(SET), "still set", "unbalanced-flag"),
    "event id": on_chip(
        kernel("%id = arith.constant 8 : i64",
               *[e.replace("<EVENT_ID0>", "%id") for e in (SET, WAIT)]),
        "event id 8", "unbalanced-flag"),
    "undrained": on_chip(kernel(GET, end=""), "undrained", "undrained"),
    "after free": on_chip(kernel(FREE, GET, at=None), "use-after-free", "use-after-free"),
    "double free": on_chip(kernel(FREE, FREE, at=None), "double-free", "double-free"),
    "past UB": on_chip(kernel(GET, at=196600), "out-of-bounds", "on-chip-overflow"),
    "before UB": on_chip(kernel(GET, at=-32), "out-of-bounds", "on-chip-overflow"),
    "any address": on_chip(
        kernel(AS_ID, "%w = hivm.hir.pointer_cast(%id) : !ub", GET.replace("%u", "%w")),
        "out-of-bounds", "on-chip-overflow?", n=1 << 20),
    "past an argument": on_chip(kernel(*tile("%c1")), "out-of-bounds", "out-of-bounds"),
    "past it for some inputs": on_chip(kernel(*tile("%n")), "out-of-bounds", "out-of-bounds?"),
    "past its own size": on_chip(
        kernel(SIZE, *tile("%size", "!any"), x="!any"), "out-of-bounds", "out-of-bounds"),
    "one iteration too many": on_chip(
        kernel(SIZE, "%more = arith.addi %size, %c1 : index",
               loop("%more", "%e = memref.load %x[%i] : !any"), x="!any"),
        "out-of-bounds", "out-of-bounds"),
    "unmasked tail": on_chip(
        kernel(SIZE, loop("%size", *tile("%i", "!any"), DRAIN, step="%c64"), x="!any"),
        "out-of-bounds", "out-of-bounds?", x=np.zeros(100, np.float32)),
    "before a pointer": on_chip(
        kernel(*tile("%minus", "!any"), x="!any"), "out-of-bounds", "out-of-bounds"),
    "past a pointer": on_chip(
        kernel(*tile("%n", "!any"), x="!any"), "out-of-bounds", "pointer argument is large enough"),
    "element": on_chip(
        kernel("%e = memref.load %u[%n] : !ub"), "out-of-bounds", "out-of-bounds?", n=64),
    "element past a view": on_chip(
        kernel(PART.format("%c4"), "%e = memref.load %p[%c8] : !part"),
        "out-of-bounds", "out-of-bounds"),
    "view of bytes": on_chip(
        kernel("%b = memref.alloc() : memref<16xi8>",
               "%w = memref.view %b[%c8][] : memref<16xi8> to memref<4xf32>",
               "%e = memref.load %w[%c2] : memref<4xf32>"),
        "out-of-bounds", "out-of-bounds"),
    "negative size": on_chip(
        kernel(PART.format("%minus"), GET_PART), "sizes", "out-of-bounds"),
    "shapes": on_chip(kernel(PART.format("%c8"), GET_PART), "shape", "shape-mismatch"),
    "any shapes": on_chip(
        kernel("%k = arith.minui %n, %c64 : index", PART.format("%k"), GET_PART),
        "shape", "fit one another"),
    "cast": on_chip(
        kernel(PART.format("%c8"), "%w = memref.cast %p : !part to !ub"),
        "casts", "shape-mismatch"),
    "assertion": on_chip(
        kernel("%no = arith.constant false",
               'hivm.hir.debug {debugtype = "assert", hex = false, prefix = "p"} %no : i1'),
        "fails", "always-fails"),
    "no signal": on_chip(mixed([], [wait(0)]), "deadlock", "deadlock"),
    "race between cores": on_chip(mixed([GET, DRAIN], [PUT]), "race", "race"),
    "flag id": on_chip(mixed([signal(16)], []), "flag id 16", "unbalanced-flag"),
    "any flag id": on_chip(
        mixed([AS_ID, signal("%id")], []), "flag id 16", "unbalanced-flag?", n=16),
    "flag count": on_chip(
        mixed([loop("%c16", signal(1)), signal(2)], [wait(2), loop("%c16", wait(1))]),
        "counts to 15", "unbalanced-flag"),
    "count of a flag that nothing holds back": on_chip(
        mixed([loop("%c16", wait(1, "CUBE"))], [loop("%c16", signal(1, "VECTOR"))]),
        "counts to 15", "unbalanced-flag"),
    "count of a flag that nothing awaits": on_chip(
        mixed([loop("%n", signal(1))], []), "counts to 15", "unbalanced-flag", n=16),
}  # fmt: skip

LEVELS = {"async": ASYNC, "commands": COMMANDS, "hal": HAL, "host": HOST, "kernel": KERNELS}
STOPS = {
    f"{level}: {name}": each for level, table in LEVELS.items() for name, each in table.items()
}


def run(text, inputs):
    program = load(parse(text), schedule="adversarial")
    program.call(program.entry_point(), *inputs)


def labels(report):
    errors = [each for each in report.findings if each.rule.severity == "error"]
    return {each.rule.name + "?" * (not each.is_certain) for each in errors}


@pytest.mark.parametrize("name", STOPS)
def test_what_stops_a_run_is_reported_or_assumed_aloud(name):
    text, error, finding, inputs = STOPS[name]
    with pytest.raises(IRError, match=error):
        run(text, inputs)
    report = lint(text)
    if " " in finding:
        assert any(finding in each for _, each in report.assumptions), labels(report)
    else:
        assert finding in labels(report)
        assert {v for name, v in report.verdicts if name.startswith("@main")} != {Verdict.CLEAN}


@pytest.mark.parametrize("name", [name for name, stop in STOPS.items() if stop.inputs])
def test_with_the_inputs_of_the_run_it_is_a_finding(name):
    assert labels(lint(STOPS[name].text, inputs=STOPS[name].inputs))


def test_before_allocation_a_copy_onto_itself_runs_and_is_a_doubt_once_scheduled():
    moves = f"%f = stream.async.copy %r[%c0 to %c4], %r[%c2 to %c6], %c4 : !16 {IN_PLACE}"
    region = "%g, %done = stream.async.execute with(%r as %x: !16) -> %r{%c16} {"
    scheduled = region, moves.replace("%r", "%x"), "stream.yield %f : !16", "} => !t"
    for lines, expected in ([moves], set()), (scheduled, {"overlapping-copy?"}):
        run(stream(*lines), ())
        assert labels(lint(stream(*lines))) == expected


def test_a_memoized_one_shot_stops_the_second_call():
    text = memoized(mode="OneShot").replace("to %c16 step", "to %c8 step")
    program = load(parse(text))
    program.call("main")
    with pytest.raises(IRError, match="second time"):
        program.call("main")
    assert labels(lint(text)) == {"command-buffer-state"}


def test_each_kind_of_the_devices_errors_has_a_program():
    only_from_python = {"capture", "limit", "task-failed", "timeout"}
    kinds, errors = set(), [DeviceError, cores.UndrainedError]
    for each in errors:
        errors += each.__subclasses__()
        kinds.add(each.kind)
    shown = set()
    for text, _, _, inputs in STOPS.values():
        with pytest.raises(IRError) as caught:
            run(text, inputs)
        shown.add(getattr(caught.value.__cause__, "kind", None))
    assert kinds - shown == only_from_python


MATRIX = "memref<?x?xf32, #hivm.address_space<gm>>"
TAIL = "memref<?xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>"
NEAR_MISSES = {
    "aligned fill": (stream(execute(fill("%c4"))), ()),
    "empty fill": (stream(execute(fill("%c2", "%c0"))), ()),
    "neighbouring copy": (stream(execute(copy("%c0", "%c8"))), ()),
    "memoized": (memoized(), ()),
    "end of UB": (kernel(GET, at=196608 - 256), (FLOATS, 0)),
    "each element": (
        kernel(SIZE, loop("%size", "%e = memref.load %x[%i] : !any"), x="!any"), (FLOATS, 0)),
    "each element of a matrix": (
        kernel(*[f"%d{n} = memref.dim %x, %c{n} : {MATRIX}" for n in (0, 1)],
               loop("%d0", loop("%d1", f"%e = memref.load %x[%i, %j] : {MATRIX}", counter="%j")),
               x=MATRIX), (FLOATS.reshape(4, 16), 0)),
    "masked tail": (
        kernel(SIZE, loop("%size", "%left = arith.subi %size, %i : index",
                          "%k = arith.minsi %left, %c64 : index", PART.format("%k"),
                          f"%t = memref.subview %x[%i] [%k] [1] : !any to {TAIL}",
                          GET_PART.replace("%x : !gm", f"%t : {TAIL}"), DRAIN, step="%c64"),
               x="!any"), (np.zeros(100, np.float32), 0)),
    "fifteen sets": (
        mixed([loop("%c8", signal(1)), loop("%c6", signal(1)), signal(1), signal(2)],
              [wait(2), loop("%c8", wait(1)), loop("%c6", wait(1)), wait(1)]), (FLOATS, 0)),
    "sets that take turns": (
        mixed([loop("%c40", signal(1), wait(2, "CUBE"))],
              [loop("%c40", wait(1), signal(2, "VECTOR"))]), (FLOATS, 0)),
}  # fmt: skip


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_what_just_runs_is_proved_clean(name):
    text, inputs = NEAR_MISSES[name]
    run(text, inputs)
    assert {verdict for _, verdict in lint(text).verdicts} == {Verdict.CLEAN}
