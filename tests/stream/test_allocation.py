import itertools
import random

import numpy as np
import pytest

from pyrepro_opt import IRError, lint, load, parse, to_text, transform
from pyrepro_opt.analysis.stream.peak import memory_plan

TRANSIENT, EXTERNAL = "!stream.resource<transient>", "!stream.resource<external>"
TENSOR = "tensor<16xi32>"
BOUND = "!iree_tensor_ext.dispatch.tensor<%s:tensor<16xi32>>"
WHOLE = "offsets = [0], sizes = [16], strides = [1]"
DOUBLE = f"""
stream.executable private @double {{
  stream.executable.export public @double workgroups() -> (index, index, index) {{
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }}
  builtin.module {{
    func.func @double(%in: !stream.binding, %out: !stream.binding) {{
      %c0 = arith.constant 0 : index
      %a = stream.binding.subspan %in[%c0] : !stream.binding -> {BOUND % "readonly"}
      %b = stream.binding.subspan %out[%c0] : !stream.binding -> {BOUND % "writeonly"}
      %x = iree_tensor_ext.dispatch.tensor.load %a, {WHOLE} : {BOUND % "readonly"} -> {TENSOR}
      %e = tensor.empty() : {TENSOR}
      %y = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
          iterator_types = ["parallel"]}} ins(%x : {TENSOR}) outs(%e : {TENSOR}) {{
      ^bb0(%v: i32, %unused: i32):
        %sum = arith.addi %v, %v : i32
        linalg.yield %sum : i32
      }} -> {TENSOR}
      iree_tensor_ext.dispatch.tensor.store %y, %b, {WHOLE} : {TENSOR} -> {BOUND % "writeonly"}
      return
    }}
  }}
}}
"""
CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 64))
STEPS = "schedule-execution,inject-sync,reuse-allocations"


def double(result, source, source_type=TRANSIENT, result_type=TRANSIENT):
    return (
        f"%{result} = stream.async.dispatch @double::@double(%{source}[%c0 to %c64 for %c64])"
        f" : ({source_type}{{%c64}}) -> {result_type}{{%c64}}\n"
    )


def program(body, functions=""):
    """Gives `body` twice the input as %first, and returns twice its %last."""
    return f"""{DOUBLE}{functions}
    util.func public @main(%view: !hal.buffer_view, %number: i32) -> !hal.buffer_view {{
      {CONSTANTS}
      %n = arith.index_cast %number : i32 to index
      %some = arith.cmpi ugt, %n, %c0 : index
      %many = arith.cmpi ugt, %n, %c1 : index
      %x = stream.tensor.import %view : !hal.buffer_view -> {TENSOR} in {EXTERNAL}{{%c64}}
      {double("first", "x", EXTERNAL)}{body}{double("y", "last", result_type=EXTERNAL)}
      %out = stream.tensor.export %y : {TENSOR} in {EXTERNAL}{{%c64}} -> !hal.buffer_view
      util.return %out : !hal.buffer_view
    }}"""


CONTROL_FLOW = {
    "for": program(f"""
      %last = scf.for %i = %c0 to %n step %c1 iter_args(%a = %first) -> {TRANSIENT} {{
        {double("b", "a")} scf.yield %b : {TRANSIENT}
      }}"""),
    "while": program(f"""
      %last, %trips = scf.while (%a = %first, %i = %c0) : ({TRANSIENT}, index)
          -> ({TRANSIENT}, index) {{
        {double("b", "a")} %again = arith.cmpi ult, %i, %n : index
        scf.condition(%again) %b, %i : {TRANSIENT}, index
      }} do {{
      ^bb0(%c: {TRANSIENT}, %j: index):
        %k = arith.addi %j, %c1 : index
        scf.yield %c, %k : {TRANSIENT}, index
      }}"""),
    "results that may be one allocation": program(f"""
      %last, %other = scf.if %some -> ({TRANSIENT}, {TRANSIENT}) {{
        %inner = scf.if %many -> {TRANSIENT} {{
          {double("a", "first")} scf.yield %a : {TRANSIENT}
        }} else {{ scf.yield %first : {TRANSIENT} }}
        scf.yield %inner, %first : {TRANSIENT}, {TRANSIENT}
      }} else {{ scf.yield %first, %first : {TRANSIENT}, {TRANSIENT} }}"""),
    "blocks that borrow it, and blocks that own what they are handed": program(f"""
      cf.br ^head(%first, %c0 : {TRANSIENT}, index)
    ^head(%a: {TRANSIENT}, %i: index):
      %again = arith.cmpi ult, %i, %n : index
      cf.cond_br %again, ^body, ^after
    ^body:
      {double("b", "a")} %j = arith.addi %i, %c1 : index
      cf.br ^head(%b, %j : {TRANSIENT}, index)
    ^after:
      cf.cond_br %many, ^end(%a : {TRANSIENT}), ^end(%first : {TRANSIENT})
    ^end(%last: {TRANSIENT}):"""),
    "a block that one path skips": program(f"""
      {double("other", "x", EXTERNAL)}
      cf.cond_br %some, ^use, ^end(%other : {TRANSIENT})
    ^use:
      {double("b", "first")} cf.br ^end(%b : {TRANSIENT})
    ^end(%last: {TRANSIENT}):"""),
    "calls that pass it on": program(
        f"%last = util.call @outer(%first) : ({TRANSIENT}) -> {TRANSIENT}\n",
        f"""util.func private @same(%a: {TRANSIENT}) -> {TRANSIENT} {{
          util.return %a : {TRANSIENT}
        }}
        util.func private @twice(%a: {TRANSIENT}) -> {TRANSIENT} {{
          {CONSTANTS}{double("b", "a")} util.return %b : {TRANSIENT}
        }}
        util.func private @outer(%a: {TRANSIENT}) -> {TRANSIENT} {{
          %b = util.call @twice(%a) : ({TRANSIENT}) -> {TRANSIENT}
          %c = util.call @same(%b) : ({TRANSIENT}) -> {TRANSIENT}
          util.return %c : {TRANSIENT}
        }}""",
    ),
    "call": program(
        f"%last = util.call @twice(%first) : ({TRANSIENT}) -> {TRANSIENT}\n",
        f"""util.func private @twice(%a: {TRANSIENT}) -> {TRANSIENT} {{
          {CONSTANTS}{double("b", "a")} util.return %b : {TRANSIENT}
        }}""",
    ),
}
CHAIN = program(double("a", "first") + double("b", "a") + double("last", "b"))


def plan_of(document, **options):
    return memory_plan(document.root.regions[0].entry.symbols["main"], **options)


@pytest.mark.parametrize("name", CONTROL_FLOW)
def test_transients_are_freed_once_through_control_flow(name):
    before, after = parse(CONTROL_FLOW[name]), transform(parse(CONTROL_FLOW[name]), STEPS)
    x = np.arange(16, dtype=np.int32)
    for n in range(4):
        got = load(after, schedule="adversarial", seed=n).call("main", x, n).results
        np.testing.assert_array_equal(got, load(before).call("main", x, n).results)
    transients = [each for each in plan_of(after).allocations if each.lifetime == "transient"]
    assert transients and all(each.is_freed for each in transients)
    assert not lint(after, select=["leak", "double-free", "use-after-free"]).findings
    assert to_text(after) == to_text(transform(parse(to_text(after)), "reuse-allocations"))


def test_no_awaited_resource_is_handed_straight_to_a_loop():
    ops = transform(parse(CONTROL_FLOW["for"]), STEPS).root.walk()
    waits = [op for op in ops if op.name == "stream.timepoint.await"]
    users = {user.name for wait in waits for ready in wait.results for user in ready.users}
    assert users == {"util.optimization_barrier", "stream.tensor.export"}


def test_the_peak_names_the_buffers_in_a_shared_allocation():
    passes = "schedule-execution,iree-stream-schedule-allocation,iree-stream-layout-slices"
    plan = plan_of(transform(parse(CHAIN), passes))
    peak = plan.peak(lifetime="transient")
    assert plan.pools() == [("", "external"), ("", "transient")]
    assert (peak.size, peak.lower_bound, plan.peak().size) == (128, 128, 192)
    assert [(each.size, each.maker.name) for each in peak.buffers()] == [
        (64, "stream.cmd.dispatch")
    ] * 2


def test_a_temporary_borrows_a_result_that_is_written_later():
    document = transform(parse(CHAIN), STEPS)
    assert plan_of(document).peak(lifetime="transient").size == 64
    x = np.arange(16, dtype=np.int32)
    (got,) = load(document, schedule="adversarial").call("main", x, 0).results
    np.testing.assert_array_equal(got, 32 * x)


def test_a_budget_that_is_too_small_lists_what_is_alive():
    transform(parse(CHAIN), f"{STEPS}{{max-bytes=64}}")
    with pytest.raises(IRError, match="@main needs 64 transient bytes") as caught:
        transform(parse(CHAIN), f"{STEPS}{{max-bytes=63}}")
    notes = caught.value.diagnostic.notes
    lines = [note.location.source.line_at(note.location.offset) for note in notes]
    assert len(lines) == 1 and "stream.async.dispatch" in lines[0]


SPLAT = f"""util.func @main(%n: index, %v: i64) -> {TRANSIENT} {{
  %a = stream.async.splat %v : i64 -> {TRANSIENT}{{%n}}
  util.return %a : {TRANSIENT}
}}"""


def test_a_budget_needs_dynamic_sizes_to_be_given():
    with pytest.raises(IRError, match="dim=N"):
        transform(parse(SPLAT), f"{STEPS}{{max-bytes=64}}")
    assert "@__builtin_splat_i64" in to_text(
        transform(parse(SPLAT), f"{STEPS}{{max-bytes=64 dim=64}}")
    )


def test_async_ops_are_not_commands():
    with pytest.raises(IRError, match=r"stream\.async\.splat.*async phase"):
        transform(parse(SPLAT), "iree-stream-verify-lowering-to-cmd")


def laid_out(slices, options):
    """A function of n that gives the total and the offsets of (start, end, factor, fixed)."""
    types = ", ".join(["index"] * (len(slices) + 1))
    sizes = "".join(
        f"%k{i} = arith.constant {factor} : index\n%f{i} = arith.constant {fixed} : index\n"
        f"%m{i} = arith.muli %n, %k{i} : index\n%s{i} = arith.addi %m{i}, %f{i} : index\n"
        for i, (_, _, factor, fixed) in enumerate(slices)
    )
    rows = ", ".join(f"[{start}, {end}] = %s{i}" for i, (start, end, _, _) in enumerate(slices))
    results = ", ".join(f"%p#{i}" for i in range(len(slices) + 1))
    text = f"""util.func @f(%n: index) -> ({types}) {{ {sizes}
      %p:{len(slices) + 1} = stream.resource.pack slices({{ {rows} }}) : index
      util.return {results} : {types} }}"""
    loaded = load(transform(parse(text), f"canonicalize,cse,iree-stream-layout-slices{options}"))
    return lambda n: loaded.call("f", n).results


def test_dynamic_slices_share_space_and_never_overlap():
    saved = 0
    for seed in range(4):
        rng = random.Random(seed)
        slices = [
            (start, start + rng.randrange(4), *rng.choice([(0, 500), (40, 0), (256, 0), (24, 8)]))
            for start in range(12)
        ]
        mixed, in_rows = laid_out(slices, "{mix-sizes}"), laid_out(slices, "")
        for layout, n in itertools.product((mixed, in_rows), (0, 1, 5, 777)):
            total, *offsets = layout(n)
            boxes = [
                (s, e, at, at + k * n + f) for (s, e, k, f), at in zip(slices, offsets, strict=True)
            ]
            assert all(low % 64 == 0 and high <= total for _, _, low, high in boxes)
            for a, b in itertools.combinations(boxes, 2):
                assert a[1] < b[0] or b[1] < a[0] or a[3] <= b[2] or b[3] <= a[2]
        assert mixed(64)[0] <= in_rows(64)[0]
        saved += in_rows(64)[0] - mixed(64)[0]
    assert saved > 0
