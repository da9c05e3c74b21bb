"""What the analysis of Stream timelines proves, witnesses and doubts."""

import re

import pytest

from pyrepro_opt import Verdict, lint, parse
from pyrepro_opt.analysis.timeline.explore import analyse
from pyrepro_opt.analysis.timeline.findings import Await

HEADER = """
!r = !stream.resource<transient>
!t = !stream.timepoint
util.func private @outside(!hal.fence)
util.global private mutable @state = #util.uninitialized : !r
"""
CONSTANTS = "\n".join(
    [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4, 64, 100, 128, 256, 5000)]
    + ["%v = arith.constant 7 : i32", "%now = stream.timepoint.immediate => !t"]
)
# Shorthands, so that each case shows only what it is about.
MACROS = {
    r"fill (\S+)\[(\S+)\] after (\S+)": r"stream.cmd.execute await(\3) => with(\1 as %x: !r{SIZE})"
    r" { stream.cmd.fill %v, %x[\2 for %c64] : i32 -> !r{SIZE} } => !t",
    r"\bnew$": "stream.resource.alloca uninitialized : !r{SIZE} => !t",
    r"free (\S+) after (\S+)": r"stream.resource.dealloca await(\2) => \1 : !r{SIZE} => !t",
    r"join (.*)": r"stream.timepoint.join max(\1) => !t",
}


def program(body, arguments="", before="", size="%c256"):
    """A function of `%r`, `%n` and `%p` that returns `%end`."""
    text = f"""{HEADER}{before}
    util.func @f(%r: !r, %n: index, %p: i1{arguments}) -> !t {{
      CONSTANTS
      {body}
      util.return %end : !t
    }}"""
    for pattern, replacement in MACROS.items():
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return parse(text.replace("SIZE", size).replace("CONSTANTS", CONSTANTS))


def findings(document):
    return lint(document, ignore=["redundant-sync"]).findings


def labels(document):
    return sorted({("" if f.is_certain else "may ") + f.rule.name for f in findings(document)})


def story(document):
    (finding,) = findings(document)
    return str(finding.explained())


def slots(offset, upper="%n"):
    """Each iteration fills a slot, and waits for none of the others."""
    return f"""
    %end = scf.for %i = %c0 to {upper} step %c1 iter_args(%all = %now) -> !t {{
      {offset}
      %at = arith.muli %slot, %c64 : index
      %done = fill %r[%at] after %now
      %next = join %all, %done
      scf.yield %next : !t
    }}"""


def two_in_flight(modulus):
    return f"""
    %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%older = %now, %old = %now) -> (!t, !t) {{
      %slot = arith.remui %i, {modulus} : index
      %at = arith.muli %slot, %c64 : index
      %done = fill %r[%at] after %older
      scf.yield %old, %done : !t, !t
    }}
    %end = join %last#0, %last#1"""


def test_a_slot_for_each_iteration_is_proved_for_every_trip_count():
    body = "%size = arith.muli %n, %c64 : index" + slots("%slot = arith.addi %i, %c0 : index")
    assert labels(program(body, size="%size")) == []


def test_rotating_slots_race_in_the_iterations_that_share_one():
    told = story(program(slots("%slot = arith.remui %i, %c2 : index")))
    assert "bytes 0..64" in told and "iterations 0 and 2" in told
    assert "should await this timepoint" in told


def test_ping_pong_needs_a_wait_only_two_iterations_back():
    assert labels(program(two_in_flight("%c2"))) == []
    assert labels(program(two_in_flight("%c1"))) == ["race"]


def test_a_late_iteration_of_a_counted_loop_is_witnessed():
    body = slots("%slot = arith.addi %i, %c0 : index", upper="%c100")
    assert "iteration 78" in story(program(body, size="%c5000"))


def test_what_no_tried_iteration_shows_is_only_a_doubt():
    body = slots("%slot = arith.remui %i, %c64 : index")
    assert labels(program(body, size="%c5000")) == ["may race"]


def test_a_fault_after_a_long_loop_is_still_certain():
    body = """
    %t = scf.for %i = %c0 to %c5000 step %c1 iter_args(%last = %now) -> !t {
      %done = fill %r[%c0] after %last
      scf.yield %done : !t
    }
    %end = free %r after %now"""
    assert "use-after-free" in labels(program(body))


def test_a_loop_that_holds_the_only_wait_may_run_zero_times():
    body = """
    %first = fill %r[%c0] after %now
    scf.for %i = %c0 to UPPER step %c1 {
      %ready = stream.timepoint.await %first => %r : !r{%c256}
    }
    %end = fill %r[%c0] after %now"""
    assert "this loop runs zero times" in story(program(body.replace("UPPER", "%n")))
    assert labels(program(body.replace("UPPER", "%c2"))) == []


def test_a_while_loop_that_frees_the_buffer_of_the_iteration_before():
    body = """
    %a, %made = new
    %out:3 = scf.while (%b = %a, %t = %made, %i = %c0) : (!r, !t, index) -> (!r, !t, index) {
      %more = arith.cmpi ult, %i, %n : index
      scf.condition(%more) %b, %t, %i : !r, !t, index
    } do {
    ^bb0(%old: !r, %used: !t, %j: index):
      %freed = free %old after %used
      %fresh, %ready = new
      %done = fill %fresh[%c0] after %ready
      %k = arith.addi %j, %c1 : index
      scf.yield %fresh, HANDED, %k : !r, !t, index
    }
    %end = free %out#0 after %out#1"""
    assert labels(program(body.replace("HANDED", "%done"))) == []
    assert labels(program(body.replace("HANDED", "%ready"))) == ["use-after-free"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("ult, %n, %c4", "uge, %n, %c4", []),
        ("ult, %n, %c64", "ugt, %n, %c4", ["double-free"]),
        ("ult, %n, %c4", "ugt, %n, %c64", ["may double-free"]),
    ],
)
def test_two_branches_are_a_witness_only_if_an_input_takes_both(first, second, expected):
    body = f"""
    %a = arith.cmpi {first} : index
    scf.if %a {{
      %0 = free %r after %now
    }}
    %b = arith.cmpi {second} : index
    scf.if %b {{
      %0 = free %r after %now
    }}
    %end = join %now, %now"""
    assert labels(program(body)) == expected


def test_a_select_may_give_the_same_allocation():
    body = """
    %either = arith.select %p, %r, %other : !r
    %0 = free %either after %now
    %end = free %other after %0"""
    assert "this condition is false" in story(program(body, ", %other: !r"))


@pytest.mark.parametrize(
    ("offset", "expected"),
    [
        ("%c0", ["race"]),
        ("%c64", []),
        ("%n", ["may misaligned-fill", "may out-of-bounds", "may race"]),
    ],
)
def test_views_are_followed_to_the_byte(offset, expected):
    body = f"""
    %view = stream.resource.subview %r[%c64] : !r{{%c5000}} -> !r{{%c256}}
    %a = fill %r[%c64] after %now
    %b = fill %view[{offset}] after %now
    %end = join %a, %b"""
    assert labels(program(body)) == expected


KERNEL = """
!tile = !iree_tensor_ext.dispatch.tensor<writeonly:tensor<?xf32>>
stream.executable private @e {
  stream.executable.export @k
  builtin.module {
    func.func @k(%out: !stream.binding, %low: i32, %high: i32, %count: index) {
      %c32 = arith.constant 32 : i64
      %0 = arith.extui %low : i32 to i64
      %1 = arith.extui %high : i32 to i64
      %2 = arith.shli %1, %c32 : i64
      %3 = arith.ori %0, %2 : i64
      %at = arith.index_castui %3 : i64 to index
      %tile = stream.binding.subspan %out[%at] : !stream.binding -> !tile{%count}
      %data = tensor.empty(%count) : tensor<?xf32>
      iree_tensor_ext.dispatch.tensor.store %data, %tile, offsets = [0], sizes = [%count],
        strides = [1] : tensor<?xf32> -> !tile{%count}
      return
    }
  }
}"""


@pytest.mark.parametrize(
    ("second", "expected"), [("%aligned", []), ("%c0", ["race"]), ("%size", ["out-of-bounds"])]
)
def test_a_dispatch_touches_only_what_its_body_stores(second, expected):
    dispatch = """stream.cmd.dispatch @e::@k({}, %n : i32, i32, index) {{
      wo %x[%c0 for %size] : !r{{%size}}
    }}"""
    body = f"""
    %bytes = arith.muli %n, %c4 : index
    %aligned = util.align %bytes, %c64 : index
    %size = arith.addi %aligned, %aligned : index
    %zero = arith.constant 0 : i32
    %c32 = arith.constant 32 : i64
    %wide = arith.index_castui {second} : index to i64
    %low = arith.trunci %wide : i64 to i32
    %upper = arith.shrui %wide, %c32 : i64
    %high = arith.trunci %upper : i64 to i32
    %end = stream.cmd.execute with(%r as %x: !r{{%size}}) {{
      stream.cmd.concurrent {{
        {dispatch.format("%zero, %zero")}
        {dispatch.format("%low, %high")}
      }}
    }} => !t"""
    assert labels(program(body, before=KERNEL)) == expected


@pytest.mark.parametrize(("wait", "expected"), [("%now", ["race"]), ("%pending", [])])
def test_work_that_an_initializer_leaves_running_is_still_running(wait, expected):
    initializer = """
    util.global private mutable @pending : !t
    util.initializer {
      CONSTANTS
      %a = stream.resource.alloc : !r{%c256}
      %done = fill %a[%c0] after %now
      util.global.store %a, @state : !r
      util.global.store %done, @pending : !t
      util.return
    }"""
    body = f"""
    %state = util.global.load @state : !r
    %pending = util.global.load @pending : !t
    %end = fill %state[%c0] after {wait}"""
    assert labels(program(body, before=initializer)) == expected


def test_work_that_a_call_leaves_running_races_with_the_next_call():
    body = """
    %state = util.global.load @state : !r
    %done = fill %state[%c0] after %now
    %end = join %now, %now"""
    assert "a call of this has returned" in story(program(body))


def test_the_order_of_calls_is_the_callers_to_keep():
    body = "%state = util.global.load @state : !r\n%end = free %state after %now"
    assert labels(program(body)) == ["may double-free"]


FENCE = """
%fence = hal.fence.create device(%device : !hal.device) flags("None") : !hal.fence
%signalled = stream.timepoint.import %fence : (!hal.fence) => !t
%first = fill %r[%c0] after %now
"""
CHAIN = "stream.timepoint.chain_external {} => (%fence : !hal.fence)\n"
SECOND = "%end = fill %r[%c0] after %signalled\n"


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        (CHAIN.format("%first") + SECOND, []),
        (CHAIN.format("%now") + SECOND, ["race"]),
        (SECOND + CHAIN.format("%first"), ["may race"]),
        (SECOND + CHAIN.format("%end"), ["deadlock", "may race"]),
        ("%end = join %first, %signalled", ["deadlock"]),
        (
            "util.call @outside(%fence) : (!hal.fence) -> ()\n" + SECOND,
            ["may race", "not-analysed"],
        ),
    ],
)
def test_fences_order_what_is_chained_to_them(rest, expected):
    assert labels(program(FENCE + rest, ", %device: !hal.device")) == expected


@pytest.mark.parametrize(("chained", "expected"), [("%done", []), ("%made", ["not-ready"])])
def test_a_result_may_be_exported_early_if_the_callers_fence_covers_it(chained, expected):
    text = f"""!e = !stream.resource<external>
    util.func @f(%fence: !hal.fence, %v: i32, %n: index) -> !hal.buffer_view {{
      %made = stream.timepoint.immediate => !stream.timepoint
      %r, %done = stream.async.execute with() -> !e{{%n}} {{
        %0 = stream.async.splat %v : i32 -> !e{{%n}}
        stream.yield %0 : !e{{%n}}
      }} => !stream.timepoint
      {CHAIN.format(chained)}
      %view = stream.tensor.export %r : tensor<?xi8>{{%n}} in !e{{%n}} -> !hal.buffer_view
      util.return %view : !hal.buffer_view
    }}"""
    assert labels(parse(text)) == expected


def test_a_leak_on_one_path_names_the_path():
    body = """
    %a, %made = new
    %end = scf.if %p -> !t {
      %freed = free %a after %made
      scf.yield %freed : !t
    } else {
      scf.yield %made : !t
    }"""
    told = story(program(body))
    assert "never freed" in told and "this condition is false" in told


def test_an_export_to_a_tensor_reads_at_once():
    body = """
    %end = fill %r[%c0] after %now
    %tensor = stream.tensor.export %r : tensor<64xi32> in !r{%c256} -> tensor<64xi32>"""
    assert labels(program(body)) == ["not-ready"]


def test_a_submission_need_not_await_what_the_host_has():
    body = """
    %first = fill %r[%c0] after %now
    %ready = stream.timepoint.await %first => %r : !r{%c256}
    %second = fill %ready[%c0] after %first
    %end = free %ready after %second"""
    assert [each.rule.name for each in lint(program(body)).findings] == ["redundant-sync"]


def test_recursion_is_not_analysed():
    document = program("%end = util.call @f(%r, %n, %p) : (!r, index, i1) -> !t")
    assert lint(document).verdicts == [("@f", Verdict.NOT_ANALYSED)]


def test_many_branches_in_a_row_are_proved_without_going_through_every_path():
    arguments = "".join(f", %p{i}: i1" for i in range(40))
    steps = [
        f"""%t{i + 1} = scf.if %p{i} -> !t {{
          %done = fill %r[%c0] after %t{i}
          scf.yield %done : !t
        }} else {{
          scf.yield %t{i} : !t
        }}"""
        for i in range(40)
    ]
    body = "\n".join(["%t0 = join %now, %now", *steps, "%end = free %r after %t40"])
    assert labels(program(body, arguments)) == []


def test_a_wait_is_found_for_work_that_lies_thousands_of_timepoints_back():
    buffer = "!stream.resource<transient>{%n}"
    short_lived = "".join(
        f"""%r{i}, %made{i} = stream.resource.alloca uninitialized : {buffer} => !stream.timepoint
        %freed{i} = stream.resource.dealloca await(%made{i}) => %r{i} : {buffer} => !stream.timepoint
        """  # noqa: E501
        for i in range(600)
    )
    document = parse(f"""util.func @f(%n: index) {{
      %r, %made = stream.resource.alloca uninitialized : {buffer} => !stream.timepoint
      {short_lived}
      %freed = stream.resource.dealloca %r : {buffer} => !stream.timepoint
      util.return
    }}""")
    ((hazard,),) = analyse(document.root).hazards.values()
    first, *_, last, _ = document.root.walk()[2:]
    assert hazard.repair == Await(last, first.results[1])
