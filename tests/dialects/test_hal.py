import subprocess
import sys
from pathlib import Path

import pytest

from pyrepro_opt import parse
from pyrepro_opt.dialects.hal.affinity import (
    DeviceAffinity,
    DeviceOptimal,
    DevicePromise,
    can_run_together,
)
from pyrepro_opt.dialects.hal.commands import Command, Dispatch
from pyrepro_opt.dialects.hal.enums import BUFFER_USAGE
from pyrepro_opt.dialects.hal.queues import QueueOp
from pyrepro_opt.dialects.hal.views import element_type_code
from pyrepro_opt.ir import registry
from pyrepro_opt.ir.effects import HOST, Read, Signal, Unknown, Wait, Write
from pyrepro_opt.ir.types import BF16, F32, I1, I8, ComplexType, IntegerType

GOLDEN = (Path(__file__).parents[2] / "testdata/dialects/hal.mlir").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def ops():
    return [op for part in GOLDEN.split("// -----") for op in parse(part).root.walk()]


def on(device, mask=-1):
    return DeviceAffinity.of(device_name=device, queue_mask=mask)


def test_the_golden_file_has_every_op(ops):
    declared = {name for name in registry.names_in("hal") if name[0] == "h" and name[-1] != ")"}
    assert declared == {op.name for op in ops if op.dialect == "hal"}


def test_only_a_submission_has_unknown_effects(ops):
    unknown = [
        op.name
        for op in ops
        if op.dialect == "hal" and any(isinstance(e, Unknown) for e in op.effects())
    ]
    assert unknown == ["hal.device.queue.execute", "hal.device.queue.execute.indirect"]


def test_recording_touches_no_device_memory(ops):
    for op in [op for op in ops if isinstance(op, Command)]:
        assert {effect.on for effect in op.effects()} == {HOST}
        assert [e.buffer for e in op.effects() if isinstance(e, Write)] == [op.command_buffer]


def test_queue_work_lies_between_its_fences(ops):
    for op in [op for op in ops if isinstance(op, QueueOp)]:
        first, *_, last = [e for e in op.effects() if getattr(e, "on", None) != HOST]
        assert (type(first), first.event) == (Wait, op.wait_fence)
        assert (type(last), last.event) == (Signal, op.signal_fence)


@pytest.mark.parametrize(
    ("entry", "wanted"), [("%known", [Read, Read, Write]), ("%any", [Read, Write, Read, Write])]
)
def test_a_dispatch_writes_what_its_layout_allows(entry, wanted):
    text = """
      hal.executable @e { hal.executable.variant @v target(<"a", "b">) {
        hal.executable.export @f layout(#hal.pipeline.layout<bindings = [
          #hal.pipeline.binding<storage_buffer, ReadOnly>, #hal.pipeline.binding<storage_buffer>]>)
      } }
      func.func @f(%c: !hal.command_buffer, %x: !hal.executable, %n: index, %any: i64) {
        %known = hal.executable.lookup.function target(%x : !hal.executable)
          function(@e::@v::@f) : i64
        hal.command_buffer.dispatch<%c : !hal.command_buffer> target(%x : !hal.executable)[ENTRY]
          workgroups([%n, %n, %n]) bindings([(%n : index)[%n, %n], (%n : index)[%n, %n]])
          flags("None")
        return
      }"""
    [dispatch] = parse(text.replace("ENTRY", entry)).root.walk(Dispatch)
    assert [type(effect) for effect in dispatch.recorded()] == wanted
    assert all(access.usage & BUFFER_USAGE.of("DispatchStorage") for access in dispatch.accesses())


def test_affinities_run_together_on_a_subset_of_queues():
    assert can_run_together(on("a", 0b01), on("a", 0b11))
    assert can_run_together(None, on("a"))
    assert not can_run_together(on("a"), on("a", 0b01))
    assert not can_run_together(on("a"), on("b"))
    assert not can_run_together(on("a"), DevicePromise.of(device_name="a"))


def test_joins_of_affinities():
    assert on("a").join_and(on("a", 0b10)) is on("a", 0b10)
    assert on("a", 0b01).join_and(on("a", 0b10)) is None
    either = DeviceOptimal.among([on("a"), on("b"), on("a")])
    assert (either.device, either.devices, on("a").device) == (None, ("a", "b"), "a")
    assert either.join_and(on("b")) is on("b")


def test_element_types_have_the_numbers_of_the_runtime():
    types = [F32, BF16, I1, I8, IntegerType(8, "u"), ComplexType(F32)]
    codes = [0x21000020, 0x22000010, 0x13000008, 0x10000008, 0x12000008, 0x23000040]
    assert [element_type_code(type) for type in types] == codes


def test_the_bulk_of_the_dialect_waits_until_it_is_named():
    script = """if True:
        import sys
        from pyrepro_opt.ir import registry
        registry.lookup("hal.fence.await")
        registry.load_patterns("hal")
        assert "pyrepro_opt.dialects.hal.executables" not in sys.modules
        assert registry.lookup("hal.device.queue.barrier").patterns
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
