from pathlib import Path

import pytest

from pyrepro_opt.dialects.stream.regions import AsyncExecute, Capture, Output
from pyrepro_opt.dialects.stream.sizes import size_of
from pyrepro_opt.dialects.stream.types import is_resource
from pyrepro_opt.ir import registry
from pyrepro_opt.ir.diagnostics import Source
from pyrepro_opt.ir.effects import (
    HOST,
    Allocate,
    Bytes,
    Free,
    Observable,
    Read,
    Signal,
    Unknown,
    View,
    Wait,
    Write,
)
from pyrepro_opt.ir.verifier import verify
from pyrepro_opt.text import read_document

GOLDEN = Path(__file__).parents[2] / "testdata" / "dialects" / "stream.mlir"


@pytest.fixture
def module():
    return read_document(Source(GOLDEN.name, GOLDEN.read_text())).root


def first(module, name):
    return next(op for op in module.walk() if op.name == f"stream.{name}")


def test_the_golden_file_has_every_op(module):
    names = registry.names_in("stream")
    declared = {name for name in names if name[0] not in "#!" and name[-1] != ")"}
    assert declared <= {op.name for op in module.walk()}


def test_each_resource_result_is_fresh_or_a_view(module):
    for op in [op for op in module.walk() if op.dialect == "stream"]:
        effects = list(op.effects())
        assert Unknown not in map(type, effects), op
        defined = [effect[0] for effect in effects if isinstance(effect, Allocate | View)]
        assert all(defined.count(result) == 1 for result in filter(is_resource, op.results)), op


def test_a_dispatch_writes_its_tied_range_and_its_fresh_result(module):
    op = first(module, "async.dispatch")
    (given,), (tied, new), size = op.ranges(), op.results, op.result_sizes[1]
    part = Bytes(given.offset, given.length)
    assert [(type(effect), effect) for effect in op.effects()] == [
        (Read, Read(given.resource, part)),
        (View, View(tied, given.resource)),
        (Write, Write(given.resource, part)),
        (Allocate, Allocate(new, size)),
        (Write, Write(new, Bytes(0, size))),
    ]


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("async.execute", [Wait, View, View, View, Signal]),
        ("async.copy", [Read, View, Write]),
        ("async.cast", [View]),
        ("cmd.dispatch", [Read, Write, Write]),
        ("cmd.flush", [Observable]),
        ("resource.dealloca", [Wait, Free, Signal]),
        ("timepoint.import", [Wait, Signal]),
        ("async.parameter.gather", [View, Write, Write, Signal]),
    ],
)
def test_effects_come_in_order(module, name, kinds):
    assert [type(effect) for effect in first(module, name).effects()] == kinds


def test_the_host_waits_and_loads(module):
    wait, load = first(module, "timepoint.await"), first(module, "async.load")
    assert next(iter(wait.effects())) == Wait(wait.await_timepoint, HOST)
    assert list(load.effects()) == [Read(load.source, Bytes(load.source_offset, 8), HOST)]


def test_a_transfer_to_the_host_runs_on_its_source(module):
    named, implied = (op for op in module.walk() if op.name == "stream.async.transfer")
    assert named.affinity is named.properties["execution_affinity"]
    assert implied.affinity is implied.source_affinity


def test_sizes_come_from_definitions_captures_and_earlier_users(module):
    execute, clone = first(module, "async.execute"), first(module, "async.clone")
    assert size_of(execute.outputs[1]) is execute.result_sizes[1]
    assert size_of(execute.body.entry.arguments[0]) is execute.resource_operand_sizes[0]
    assert size_of(clone.source) is None
    assert size_of(clone.source, at=execute) is clone.source_size
    assert size_of(clone.source, at=clone.previous) is None


def test_a_built_region_is_sound(module):
    clone = first(module, "async.clone")
    source, size = clone.source, clone.source_size
    execute = AsyncExecute.producing(
        clone.location, [Capture(source, size)], [Output(source.type, size, tie=0)]
    )
    execute.finish(execute.body.entry.arguments)
    execute.move_after(clone)
    verify(module)
    assert execute.ties() == [source, None]
    assert execute.signalled is execute.results[1]
