"""What iree-opt reads is read, even where it has no meaning. Then the linter and a run say so."""

import pytest
import vendors

from pyrepro_opt import IRError, lint, load, parse, to_text, transform

STEPS = "convert-to-stream,refine-usage,schedule-execution,inject-sync,reuse-allocations"
R = "!stream.resource<*>"


def function(arguments, *lines, before=""):
    return "\n".join([before, f"util.func @f({arguments}) {{", *lines, "util.return", "}"])


SOUND = {
    "clone to packed storage": function(
        f"%r: {R}, %n: index",
        f"%0 = stream.tensor.clone %r : tensor<4xi8> in {R}{{%n}}"
        f" -> tensor<32xi1, #iree_encoding.packed_storage> in {R}{{%n}}",
    ),
    "encoding with a dynamic dim": function(
        "%t: tensor<4xf32>",
        "%0 = iree_encoding.set_encoding %t : tensor<4xf32>"
        " -> tensor<?xf32, #iree_encoding.testing<>>",
    ),
    "tensor as an object": function(
        "%t: tensor<4xf32>, %l: !util.list<tensor<*xf32>>, %i: index",
        "%0 = util.cast %t : tensor<4xf32> to !util.object",
        "%1 = util.list.get %l[%i] : !util.list<tensor<*xf32>> -> !util.object",
    ),
    "affinity as inlining policy": (
        "util.func private @g() attributes {inlining_policy = #hal.device.affinity<@d, []>}"
    ),
    "binding without its name": (
        "module attributes {x.y = #hal.pipeline.layout<bindings = [<storage_buffer>]>} {}"
    ),
    "limits with any commas": (
        "module attributes {x.y = #stream.resource_config<{index_bits = 64 max_buffer_range = 8,}>}"
        " {}"
    ),
    "comma without an encoding": "util.func private @g(tensor<4xf32,>)",
}
MEANINGLESS = {
    "must tie its results as @g does": function(
        "%v: !hal.buffer_view",
        "%t = hal.tensor.import %v : !hal.buffer_view -> tensor<4xf32>",
        "%0 = flow.call @g(%t) : (tensor<4xf32>) -> tensor<4xf32>",
        "%1 = hal.tensor.export %0 : tensor<4xf32> -> !hal.buffer_view",
        "%2 = util.optimization_barrier %1 : !hal.buffer_view",
        before="flow.func private @g(%a: tensor<4xf32>) -> %a",
    ),
    "needs 1 size for its result, but has 0": function(
        "%key: !util.buffer, %at: i64", "%0 = flow.parameter.load %key[%at] : tensor<?xf32>"
    ),
    "needs 1 size for its result encoding, but has 0": function(
        "%key: !util.buffer, %at: i64, %n: index",
        f"%0 = stream.tensor.parameter.load %key[%at] : tensor<?xf32> in {R}{{%n}}",
        f"%1 = util.optimization_barrier %0 : {R}",
    ),
    "needs as many dynamic dims in i32": function(
        "%v: !hal.buffer_view, %n: index",
        "%0 = hal.tensor.import %v : !hal.buffer_view -> i32 as tensor<?xi32>{%n}",
        "%1 = util.optimization_barrier %0 : tensor<?xi32>",
    ),
    "must be index, but is i64": function(
        "%d: !hal.device, %q: i64",
        "%0 = hal.device.memoize<%d : !hal.device> affinity(%q) -> index {",
        "hal.return %q : i64",
        "}",
    ),
}
WITHOUT_ROWS = [
    '"stream.timepoint.await"(%t) <{operandSegmentSizes = array<i32: 0, 0, 1>}>'
    " : (!stream.timepoint) -> ()",
    '%0 = "stream.resource.constants"() <{values = []}> : () -> !stream.timepoint',
    '"flow.tensor.trace"() <{key = "k", operandSegmentSizes = array<i32: 0, 0>}> : () -> ()',
]


@pytest.mark.parametrize("case", SOUND)
def test_sound_ir_reads_back(case):
    text = to_text(parse(SOUND[case]))
    assert to_text(parse(text)) == text
    assert "invalid" not in [each.rule.name for each in lint(text).findings]


@pytest.mark.parametrize("message", MEANINGLESS)
def test_ir_without_meaning_is_read_but_not_linted_run_or_planned(message):
    document = parse(MEANINGLESS[message])
    (finding,) = lint(MEANINGLESS[message]).findings
    assert finding.rule.name == "invalid" and message in finding.diagnostic.message
    with pytest.raises(IRError, match=message):
        load(document)
    with pytest.raises(IRError, match=message):
        transform(document, "iree-hal-outline-memoize-regions" if "i64" in message else STEPS)


def test_a_call_that_ties_as_its_callee_does_is_planned():
    text = MEANINGLESS["must tie its results as @g does"].replace(") -> tensor<4xf32>", ") -> %t")
    assert "stream.cmd.call @g(rw " in to_text(transform(parse(text), STEPS))


@pytest.mark.parametrize("line", WITHOUT_ROWS)
def test_an_op_that_its_syntax_cannot_spell_prints_in_generic_form(line):
    text = to_text(parse(function("%t: !stream.timepoint", line)))
    assert line.split('"')[1].join('""') in text
    assert to_text(parse(text)) == text


@pytest.mark.parametrize(
    "line",
    [
        'flow.tensor.trace "k" = []',
        'stream.tensor.trace "k" = [\n\n]',
        'hal.buffer_view.trace "k" =  :',
    ],
)
def test_a_trace_of_nothing_is_read_as_iree_prints_it(line):
    """That of a dispatch without inputs. iree-opt reads only its generic form."""
    assert f'"{line.split()[0]}"()' in to_text(parse(function("", f'{line} loc("a":1:1)')))


def test_a_function_with_an_affinity_for_a_policy_is_not_inlined():
    callee = SOUND["affinity as inlining policy"] + " { util.return }"
    text = function("", "util.call @g() : () -> ()", before=callee)
    assert "util.call @g" in to_text(transform(parse(text), "inline"))


@vendors.needs_iree
def test_iree_opt_reads_all_of_these():
    bare = [function("%t: !stream.timepoint", line) for line in WITHOUT_ROWS]
    cases = [*SOUND.values(), *MEANINGLESS.values(), *bare]
    printed = [to_text(parse(case)) for case in cases]
    marker = "\n// -----\n"
    assert vendors.iree_opt(marker.join(cases + printed), "--split-input-file").count(marker) == (
        2 * len(cases) - 1
    )
