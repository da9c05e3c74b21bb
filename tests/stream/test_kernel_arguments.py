"""XLA's rules for what a dispatch hands its kernel."""

import pytest
from dispatch_programs import DYNAMIC, LOADED, MIXED, WITH_SIZES, dispatch, program

from pyrepro_opt import (
    IRError,
    UsageError,
    kernel_arguments,
    parse,
)


def described(*dispatches, alignments=None, interleave=None, **parts):
    document = parse(program(*dispatches, **parts))
    return kernel_arguments(document, alignments=alignments, interleave=interleave)[0]


def column(field, *dispatches, **parts):
    return [getattr(each, field) for each in described(*dispatches, **parts).bindings]


def test_equal_slices_share_an_index_and_all_else_and_none_is_removed():
    bindings = described("ro a 0 64, ro b 0 64, wo a 0 64, ro a 0 32, ro b 0 64").bindings
    assert [each.slice_index for each in bindings] == [0, 1, 0, 2, 1]
    first, repeat = ((e.alignment, e.written, e.aliased) for e in (bindings[0], bindings[2]))
    assert first == repeat == (64, True, True)


def test_a_slice_is_counted_from_its_root_through_subviews():
    host = "%part = stream.resource.subview %a[%c32] : !a{%c512} -> !a{%c256}"
    bindings = described("ro a 96 64, wo b 64 64", host=host, b="%part").bindings
    assert [(e.slice_index, e.offset, e.size, e.alignment) for e in bindings] == [
        (0, 96, 64, 32)
    ] * 2


def test_alignment_follows_the_kind_of_allocation():
    bindings = "ro a 0 64, ro k 0 64, ro v 0 64, wo t 0 64, wo b 0 64"
    kinds = ["parameter", "constant", "allocated", "allocated", "parameter"]
    assert column("kind", bindings) == kinds
    assert column("alignment", bindings) == [64] * 5
    gpu = {"parameter": 16, "constant": 256, "allocated": 128}
    assert column("alignment", bindings, alignments=gpu) == [16, 256, 128, 128, 16]


def test_alignment_is_what_the_base_and_the_offset_share():
    bindings = "ro a 128 4, ro a 96 4, ro a 4 4, ro a n16 4, ro a n 4"
    assert column("alignment", bindings) == [64, 32, 4, 16, None]
    assert column("offset", bindings) == [128, 96, 4, None, None]


def test_the_base_alignment_is_the_devices():
    config = "stream.resources = #stream.resource_config<{min_buffer_offset_alignment = 256}>"
    text = program("ro a 0 64, wo t 128 64").replace(
        "index) {\n", f"index) attributes {{{config}}} {{\n"
    )
    assert [each.alignment for each in kernel_arguments(parse(text))[0].bindings] == [256, 128]


@pytest.mark.parametrize("alignments", [{"constant": 48}, {"constant": 0}, {"weights": 64}])
def test_a_wrong_base_alignment_is_refused(alignments):
    with pytest.raises(UsageError, match=r"power of two|no kind"):
        described("ro a 0 64", alignments=alignments)


def test_a_global_is_only_as_aligned_as_what_was_stored_in_it():
    assert column("alignment", "ro k 0 64, ro k 60 64", **LOADED) == [4, 64]


@pytest.mark.parametrize(
    ("bindings", "written", "aliased", "invariant"),
    [
        ("ro a 0 64, wo b 0 64, rw t 0 64", "nyy", "nnn", "ynn"),
        ("ro a 0 64, wo a 0 64", "yy", "nn", "nn"),
        ("ro a 0 64, wo a 32 64", "ny", "ny", "yn"),
        ("ro a 0 64, wo a 64 64", "ny", "nn", "yn"),
        ("wo a 0 64, wo a 32 64", "yy", "yy", "nn"),
        ("ro a 0 64, ro a 32 64", "nn", "nn", "yy"),
        ("ro a 0 64, wo a n 64", "?y", "??", "?n"),
        ("ro a 0 32, wo a n 64", "ny", "n?", "yn"),
        ("ro a n 64, wo a n 64", "yy", "nn", "nn"),
        ("ro a 0 n, wo a n 64", "ny", "nn", "yn"),
    ],
)
def test_written_aliased_and_invariant(bindings, written, aliased, invariant):
    letters, found = {True: "y", False: "n", None: "?"}, described(bindings).bindings
    rows = [[letters[x] for x in (e.written, e.aliased, e.invariant)] for e in found]
    assert list(map("".join, zip(*rows, strict=True))) == [written, aliased, invariant]


def test_a_slice_that_may_be_a_repeat_leaves_later_indices_open():
    assert column("slice_index", "ro a 0 64, ro a n 64, ro b 0 64, ro a 0 64") == [0, None, None, 0]


def test_what_differs_between_paths_is_unknown():
    host = "%is = arith.cmpi eq, %cn, %c0 : index\n%either = arith.select %is, %a, %b : !a"
    assert column("written", "ro a 0 64, wo b 0 64", host=host, b="%either") == [None, True]


def test_a_resource_from_an_unknown_source_may_be_anywhere():
    top, host = "util.func private @other(!a) -> !a", "%r = util.call @other(%a) : (!a) -> !a"
    _, binding = described("wo a 0 64, ro b 0 64", top=top, host=host, b="%r").bindings
    assert (binding.offset, binding.alignment, binding.invariant) == (None, None, None)


def test_slices_that_are_not_laid_out_have_no_offset():
    host = "%c:3 = stream.resource.pack slices({[0, 1] = %c4, [0, 1] = %c4}) : index"
    text = program("wo t 64 4", host=host).replace("[%c64 for", "[%c#2 for")
    (binding,) = kernel_arguments(parse(text))[0].bindings
    assert (binding.offset, binding.alignment) == (None, None)


def test_uniform_operands_are_unmanaged_and_come_last():
    command = dispatch("wo a 0 64", "(%c4, %cn : index, index)")
    found = described(command, kernel="%x: index, %p: !stream.binding, %y: index")
    assert [(e.slice_index, e.aliased) for e in found.bindings] == [(0, False)]
    assert [e._asdict() for e in found.unmanaged] == [
        {
            "operand": n,
            "type": "index",
            "value": v,
            "alignment": 0,
            "written": True,
            "aliased": True,
        }
        for n, v in enumerate([4, None])
    ]


@pytest.mark.parametrize(
    ("positions", "order", "indices"),
    [
        (None, [0, 1, 2, 3, 4], [0, 1, 2, 0, 3]),
        ([], [1, 2, 3, 0, 4], [0, 1, 2, 2, 3]),
        ([1, 4], [1, 0, 2, 3, 4], [0, 1, 2, 1, 3]),
        ([0, 1], [0, 4, 1, 2, 3], [0, 1, 2, 3, 0]),
    ],
)
def test_outputs_are_interleaved_before_slices_are_numbered(positions, order, indices):
    bindings = described(MIXED, interleave={"kernel": positions}).bindings
    assert [each.binding for each in bindings] == order
    assert [each.slice_index for each in bindings] == indices


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        ([1, 5], "5 is out of bounds for 5 bindings"),
        ([-1, 2], "-1 is out of bounds"),
        ([0, 1, 2], "no output is left for position 2"),
        ([1], "the inputs cannot fill"),
        ([4, 1], "strictly increase"),
        ([1, 1], "strictly increase"),
        ([1, 4, 4], "strictly increase"),
    ],
)
def test_wrong_positions_are_refused(positions, message):
    with pytest.raises(IRError, match=message):
        described(MIXED, interleave={"kernel": positions})


def test_interleaving_takes_no_unmanaged_arguments():
    command, kernel = dispatch("wo a 0 64", "(%c4 : index)"), "%p: !stream.binding, %x: index"
    with pytest.raises(IRError, match="takes no unmanaged arguments"):
        described(command, kernel=kernel, interleave={"kernel": [0]})


def test_dynamic_dimensions_are_bound_to_their_operands():
    assert described(WITH_SIZES, **DYNAMIC).dynamic_dimensions == (
        (0, 0, 0, (1,), None),
        (0, 0, 2, (2, 3), 2**32 + 3),
        (0, 1, 0, None, None),
    )


def test_workgroups_are_the_count_region_applied_to_the_workload():
    export = """workgroups(%x: index, %y: index) -> (index, index, index) {
      %tile = arith.constant 32 : index
      %tiles = arith.ceildivui %x, %tile : index
      stream.return %tiles, %y, %tile : index, index, index
    }"""
    command = dispatch("wo a 0 64", workload="[%c96, %cn]")
    assert described(command, export=export).workgroups == (3, None, 32)
    assert described(command).workgroups == (96, None, 1)
