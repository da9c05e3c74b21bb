import pytest

from pyrepro_opt.dialects.hivm import machine
from pyrepro_opt.ir import registry
from pyrepro_opt.ir.effects import Flag
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.run.interpreter import semantics_of

NAMES = ["g", "u", "t", "l1", "l2", "acc", "c", "n", "e", "f", "x"]
HEAD = """func.func @f(%g: gm<16xf32>, %u: ub<16xf32>, %t: ub<16xf32>, %l1: cbuf<16xf32>,
  %l2: cbuf<16xf32>, %acc: cc<16xf32>, %c: i1, %n: index, %e: i64, %f: i64, %x: tensor<16xf32>) {"""
MACRO = """h.custom_macro {hivm.tcore_type = #hivm.tcore_type<VECTOR>,
  hivm.pipe_in = #hivm.pipe<PIPE_MTE2>, hivm.pipe_out = #hivm.pipe<PIPE_V>, sync_event_slots = [
    #hivm.sync_event_slot<#hivm.pipe<PIPE_V>, #hivm.pipe<PIPE_MTE3>, set, <EVENT_ID3>>,
    #hivm.sync_event_slot<#hivm.pipe<PIPE_MTE3>, #hivm.pipe<PIPE_MTE2>, wait>]}
  "m" ins[%g, %n] outs[%u] tmps[%t]"""


def first_op(module, text):
    return module(f"{HEAD}\n{text}\nreturn }}").regions[0].entry.first.regions[0].entry.first


def words(part):
    if isinstance(part, Value):
        return NAMES[part.index]
    if isinstance(part, tuple):
        inner = " ".join(words(each) for each in part if each is not None)
        return inner if isinstance(part, Flag) else f"{type(part).__name__} {inner}".strip()
    return str(part).removeprefix("PIPE_")


@pytest.mark.parametrize(
    ("text", "effects"),
    [
        ("h.load ins[%g] outs[%u]", "Read g MTE2; Write u MTE2"),
        ("h.store ins[%u] outs[%g] atomic = <add>", "Read u MTE3; AtomicWrite g MTE3"),
        ("h.vexp ins[%u] outs[%u] temp_buffer[%t]", "Read u V; Write u V; Write t V"),
        ("h.copy ins[%u] outs[%l1]", "Read u MTE3; Write l1 MTE3"),
        ("h.copy ins[%g] outs[%u]", "Read g MTE2; Write u MTE2"),
        ("h.copy ins[%u] outs[%g]", "Read u MTE3; Write g MTE3"),
        ("%r = h.vexp ins[%x] outs[%x] -> tensor<16xf32>", ""),
        ("h.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID2>]", "Signal V S 2 V"),
        ("h.wait_flag[<PIPE_V>, <PIPE_S>, %e]", "Wait V S e S"),
        ("h.pipe_barrier[<PIPE_ALL>]", "Barrier ALL"),
        (
            "h.mmadL1 ins[%l1, %l2, %c, %n, %n, %n] outs[%acc]"
            " sync_related_args[%e, %f, %f, %e, %e, %e, %e]",
            "Wait MTE2 MTE1 e MTE1; Read l1 MTE1; Signal MTE1 MTE2 f MTE1;"
            " Wait MTE2 MTE1 f MTE1; Read l2 MTE1; Signal MTE1 MTE2 e MTE1; Write acc M",
        ),
        (MACRO, "Read g MTE2; Write u V; Write t V; Signal V MTE3 3 V"),
        (
            f"{MACRO} sync_related_args[%e, %f]",
            "Wait MTE3 MTE2 f MTE2; Read g MTE2; Write u V; Write t V; Signal V MTE3 e V",
        ),
        (
            "h.sync_block[<ALL_VECTOR>, 2] tvector_pipe = <PIPE_MTE3>",
            f"Barrier MTE3; SignalPeers 2 {machine.SAME_KIND} MTE3; WaitPeers 2 MTE3",
        ),
    ],
)
def test_effects_come_in_order(module, text, effects):
    assert "; ".join(map(words, first_op(module, text).effects())) == effects


def test_a_builtin_takes_its_attributes_from_the_table(module):
    text = """func.func @f(%a: ub<8xi32>, %n: i64) {
      h.custom_macro "__builtin_histogram" ins[%a, %n] outs[%a]
      return }"""
    op = next(op for op in module(text).walk() if op.dialect == "hivm")
    assert op.is_builtin
    assert (op.core_type, op.vf_mode, op.pipe_in, op.pipe_out) == (
        "VECTOR",
        "SIMT",
        *["PIPE_V"] * 2,
    )
    assert op.omitted == ["hivm.tcore_type", "hivm.pipe_in", "hivm.pipe_out", "symbol"]


def test_a_custom_op_s_settings_can_be_assigned(module):
    op = first_op(module, MACRO)
    op.pipe_out, op.vf_mode = "PIPE_M", "SIMD"
    assert str(op.attributes["hivm.pipe_out"]) == "#hivm.pipe<PIPE_M>"
    assert (op.pipe, op.vf_mode, op.is_builtin) == ("PIPE_M", "SIMD", False)


def test_memories_come_from_the_spec_then_the_target_then_the_default(module):
    device = '#hacc.target_device_spec<#dlti.dl_entry<"UB_SIZE", 8192 : i32>>'
    spec = f'#dlti.target_system_spec<"NPU" : {device}>'
    target = 'hacc.target = #hacc.target<"Ascend310B1">'
    root = module(f"module attributes {{dlti.target_system_spec = {spec}, {target}}} {{}}")
    assert machine.memories_of(root)["ub"] == ("UB", 1024, 32)
    assert machine.memories_of(root)["cbuf"].size == 1 << 20
    assert machine.chip_named("Ascend950PR_9589").memories["cc"].size == 256 << 10
    assert machine.memories_of(module("module {}"))["ub"].size == 192 << 10


def test_every_op_runs_or_says_why_not():
    names = [name for name in registry.names_in("hivm") if name.startswith("hivm.hir.")]
    assert len(names) > 90
    assert [name for name in names if not semantics_of(registry.op_named(name))] == []
