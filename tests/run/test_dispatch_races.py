"""A dispatch that gets one memory twice or writes over its input, at each level."""

import numpy as np
import pytest

from pyrepro_opt import IRError, Verdict, lint, load, parse, transform

T = "tensor<4x4xf32>"
X = np.arange(16, dtype=np.float32).reshape(4, 4)
SAME, SWAPPED, ROW, COLUMN = "(i, j)", "(j, i)", "(i)", "(j)"


def binding(access, type=T):
    return f"!iree_tensor_ext.dispatch.tensor<{access}:{type}>"


def box(row, rows):
    return f"offsets = [{row}, 0], sizes = [{rows}, 4], strides = [1, 1]"


ACCESS = {"%in": "readonly", "%out": "writeonly", "%other": "writeonly", "%both": "readwrite"}


def read(name, source="%in", row=0, rows=4):
    access = f"iree_tensor_ext.dispatch.tensor.load {source}, {box(row, rows)}"
    return f"{name} = {access} : {binding(ACCESS[source])} -> tensor<{rows}x4xf32>\n"


def write(name, target="%out", row=0, rows=4):
    access = f"iree_tensor_ext.dispatch.tensor.store {name}, {target}, {box(row, rows)}"
    return f"{access} : tensor<{rows}x4xf32> -> {binding(ACCESS[target])}\n"


def generic(name, ins, outs=(SAME,), body="%v = arith.addf %a0, %a0 : f32", init="%e", type=T):
    """`ins` holds a value, its index map and its type for each input."""
    maps = ", ".join(f"affine_map<(i, j) -> {m}>" for m in [*(each[1] for each in ins), *outs])
    kinds = '"parallel", ' + ('"reduction"' if outs[0] == ROW else '"parallel"')
    values, types = (", ".join(each[k] for each in ins) for k in (0, 2))
    arguments = ", ".join(f"%a{k}: f32" for k in range(len(ins) + len(outs)))
    results = ", ".join([type] * len(outs))
    return f"""{name} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
      {f"ins({values} : {types})" if ins else ""}
      outs({", ".join([init] * len(outs))} : {results}) {{
      ^bb0({arguments}):
        {body}
        linalg.yield {", ".join(["%v"] * len(outs))} : {", ".join(["f32"] * len(outs))}
      }} -> ({results})\n"""


def extracting(indices):
    body = f"""%i = linalg.index 0 : index
        %j = linalg.index 1 : index
        %w = tensor.extract %x[{indices}] : {T}
        %v = arith.addf %w, %w : f32"""
    return read("%x") + generic("%y", [], body=body) + write("%y")


def document_of(body, level, other=64, shift=0, groups=1, one_binding=False):
    """%in and %out start `shift` bytes apart. %other starts at the byte `other`."""
    size = "!stream.resource<external>{%size}"
    if level == "async":
        whole = "%r[%c0 to %size for %size]"
        work = f"""%w = stream.async.dispatch @e::@k[%n]({whole}, {whole}, {whole})
          : ({size}, {size}, {size}) -> %r{{%size}}"""
    else:
        work = f"""%done = stream.cmd.execute with(%r as %m: {size}) {{
          stream.cmd.dispatch @e::@k[%n] {{
            {", ".join([f"rw %m[%c0 for %size] : {size}"] * 3)}
          }}
        }} => !stream.timepoint
        %w = stream.timepoint.await %done => %r : {size}"""
    document = parse(f"""
    module attributes {{stream.affinity.default = #hal.device.affinity<@d>}} {{
    util.global private @d = #hal.device.target<"local",
      [#hal.executable.target<"vmvx", "vmvx-bytecode-fb">]> : !hal.device
    stream.executable private @e {{
      stream.executable.export public @k workgroups(%n: index) -> (index, index, index) {{
        %c1 = arith.constant 1 : index
        stream.return %n, %c1, %c1 : index, index, index
      }}
      builtin.module {{
        func.func @k(%b0: !stream.binding, %b1: !stream.binding, %b2: !stream.binding) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c3 = arith.constant 3 : index
          %c4 = arith.constant 4 : index
          %shift = arith.constant {shift} : index
          %far = arith.constant {other} : index
          %in = stream.binding.subspan %b0[%c0] : !stream.binding -> {binding("readonly")}
          %out = stream.binding.subspan {"%b0" if one_binding else "%b1"}[%shift]
            : !stream.binding -> {binding("writeonly")}
          %other = stream.binding.subspan %b2[%far] : !stream.binding -> {binding("writeonly")}
          %both = stream.binding.subspan %b0[%c0] : !stream.binding -> {binding("readwrite")}
          %e = tensor.empty() : {T}
          %zeros = arith.constant dense<0.0> : tensor<4xf32>
          {body}
          return
        }}
      }}
    }}
    util.func public @main(%view: !hal.buffer_view) -> !hal.buffer_view {{
      %c0 = arith.constant 0 : index
      %n = arith.constant {groups} : index
      %size = arith.constant 128 : index
      %r = stream.tensor.import %view : !hal.buffer_view -> tensor<8x4xf32> in {size}
      {work}
      %v = stream.tensor.export %w : tensor<8x4xf32> in {size} -> !hal.buffer_view
      util.return %v : !hal.buffer_view
    }}
    }}""")
    return transform(document, "convert-to-hal") if level == "hal" else document


def after(body, level="command", **options):
    both = np.concatenate([X, 0 * X])
    return np.split(load(document_of(body, level, **options)).call("main", both).arguments[0], 2)


DOUBLED = read("%x") + generic("%y", [("%x", SAME, T)]) + write("%y")
TRANSPOSED = read("%x") + generic("%y", [("%x", SWAPPED, T)]) + write("%y")
ADD = "%v = arith.addf %a0, %a1 : f32"
SUMS = generic("%s", [("%x", SAME, T)], [ROW], ADD, "%zeros", "tensor<4xf32>")
GROUP = "%g = stream.dispatch.workgroup.id[0] : index\n%h = arith.subi %c3, %g : index\n"


def by_rows(source, target):
    row = "tensor<1x4xf32>"
    doubled = f"%y = arith.addf %x, %x : {row}\n"
    return GROUP + read("%x", row=source, rows=1) + doubled + write("%y", row=target, rows=1)


def looping(head, source, tail):
    row = "tensor<1x4xf32>"
    return f"""{read("%x")} %y = {head} {{
      %h = arith.subi %c3, %g : index
      %p = tensor.extract_slice %x[{source}, 0] [1, 4] [1, 1] : {T} to {row}
      %q = arith.addf %p, %p : {row}
      {tail.format(f"%q into %acc[%g, 0] [1, 4] [1, 1] : {row} into {T}")}
    }}\n{write("%y")}"""


def serial(source):
    head = f"scf.for %g = %c0 to %c4 step %c1 iter_args(%acc = %e) -> {T}"
    return looping(head, source, f"%t = tensor.insert_slice {{}}\n scf.yield %t : {T}")


def parallel(source):
    head = f"scf.forall (%g) in (4) shared_outs(%acc = %e) -> {T}"
    return looping(head, source, "scf.forall.in_parallel {{ tensor.parallel_insert_slice {} }}")


@pytest.mark.parametrize("one_binding", [False, True])
@pytest.mark.parametrize("level", ["async", "command", "hal"])
def test_each_level_allows_the_same_index_and_no_other(level, one_binding):
    assert (after(DOUBLED, level, one_binding=one_binding)[0] == 2 * X).all()
    with pytest.raises(IRError, match=r"error: race: .* loads bytes \[0, 64\)") as raised:
        after(TRANSPOSED, level, one_binding=one_binding)
    assert [note.message for note in raised.value.diagnostic.notes] == [
        "this is the load",
        "this is the store",
    ]


@pytest.mark.parametrize(
    "body",
    [
        extracting("%i, %j"),
        read("%x") + generic("%y", [("%x", SWAPPED, T)], [SWAPPED]) + write("%y"),
        read("%x") + generic("%y", [("%x", SAME, T), ("%x", SAME, T)], body=ADD) + write("%y"),
        read("%x")
        + f"""%f = tensor.collapse_shape %x [[0, 1]] : {T} into tensor<16xf32>
        %d = arith.addf %f, %f : tensor<16xf32>
        %y = tensor.expand_shape %d [[0, 1]] output_shape [4, 4] : tensor<16xf32> into {T}\n"""
        + write("%y"),
        by_rows("%g", "%g"),
        serial("%g"),
        parallel("%g"),
    ],
)
def test_elementwise_work_may_run_in_place(body):
    assert (after(body, groups=4 if "workgroup" in body else 1)[0] == 2 * X).all()


@pytest.mark.parametrize(
    "body",
    [
        extracting("%j, %i"),
        extracting("%c0, %j"),
        read("%x") + generic("%y", [("%x", SAME, T), ("%x", SWAPPED, T)], body=ADD) + write("%y"),
        read("%x")
        + SUMS
        + generic("%y", [("%x", SAME, T), ("%s", ROW, "tensor<4xf32>")], body=ADD)
        + write("%y"),
        read("%x")
        + f"%y = linalg.softmax dimension(1) ins(%x : {T}) outs(%e : {T}) -> {T}\n"
        + write("%y"),
        read("%x")
        + f"%w = tensor.extract %x[%c0, %c0] : {T}\n"
        + generic("%y", [("%x", SAME, T)], body="%v = arith.addf %a0, %w : f32")
        + write("%y"),
        DOUBLED + generic("%z", [("%x", SWAPPED, T)]) + write("%z", "%other"),
        by_rows("%h", "%g"),
        serial("%h"),
        parallel("%h"),
    ],
)
def test_a_read_at_another_index_is_a_race(body):
    with pytest.raises(IRError, match=r"error: race: .* loads bytes"):
        after(body, groups=4 if "workgroup" in body else 1)


def test_a_shifted_copy_races_only_while_it_overlaps():
    with pytest.raises(IRError, match=r"race: .* loads bytes \[60, 64\)"):
        after(DOUBLED, shift=60)
    assert (after(TRANSPOSED, shift=64)[1] == 2 * X.T).all()


def test_only_the_rows_that_are_really_used_count():
    upper = f"%u = tensor.extract_slice %x[0, 0] [2, 4] [1, 1] : {T} to tensor<2x4xf32>\n"
    assert (after(read("%x") + upper + write("%u", row=2, rows=2))[0] == X[[0, 1, 0, 1]]).all()


def test_a_second_result_of_the_same_loop_nest_may_lie_elsewhere():
    body = read("%x") + generic("%y:2", [("%x", SAME, T)], [SAME, SWAPPED])
    first, second = after(body + write("%y#0") + write("%y#1", "%other"))
    assert (first == 2 * X).all() and (second == 2 * X.T).all()


def test_a_loaded_tensor_keeps_its_value_after_a_store():
    first, second = after(DOUBLED + write("%x", "%other"))
    assert (first == 2 * X).all() and (second == X).all()


def test_two_stores_that_meet_are_a_race():
    body = f"%k = arith.constant dense<1.0> : {T}\n" + write("%k") + write("%k", "%other")
    with pytest.raises(IRError, match=r"race: .* stores bytes \[48, 64\) .* twice"):
        after(body, other=48)
    assert np.all(after(body, other=64))


V, ONES = "tensor<4xf32>", f"%k = arith.constant dense<1.0> : {T}\n"
FILLED = f"""%zero = arith.constant 0.0 : f32
  %f = linalg.fill ins(%zero : f32) outs(%e : {T}) -> {T}\n"""
SORTED = f"""%y = iree_linalg_ext.sort dimension(0) outs(%x : {T}) {{
  ^bb0(%a: f32, %b: f32):
    %is_first = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %is_first : i1
  }} -> {T}\n"""
SCATTERED = f"""%at = arith.constant dense<[3, 2, 1, 0]> : tensor<4xi32>
  %y = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%k, %at : {T}, tensor<4xi32>) outs(%x : {T}) {{
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    iree_linalg_ext.yield %sum : f32
  }} -> {T}\n"""
SCANNED = f"""%y, %total = iree_linalg_ext.scan dimension(1) inclusive(true)
      ins(%k : {T}) outs(%x, %zeros : {T}, {V}) {{
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    iree_linalg_ext.yield %sum : f32
  }} -> {T}, {V}\n"""


def matmul(name, left, right, init="%f"):
    return f"{name} = linalg.matmul ins({left}, {right} : {T}, {T}) outs({init} : {T}) -> {T}\n"


def plus(other, map=SAME, type=T):
    return generic("%y", [("%x", SAME, T), (other, map, type)], body=ADD)


def over_input(ops):
    return read("%x", "%both") + ONES + FILLED + ops + write("%y", "%both")


def then_doubled(ops):
    return ops.replace("%y", "%m") + generic("%y", [("%m", SAME, T)])


def verdict(body, level="command"):
    return dict(lint(document_of(body, level)).verdicts)["@main"]


SOFTMAX = f"%y = linalg.softmax dimension(1) ins(%x : {T}) outs(%e : {T}) -> {T}\n"
TOTAL = f"""%none = arith.constant dense<0.0> : tensor<f32>
  %t = linalg.reduce {{ arith.addf }} ins(%x : {T}) outs(%none : tensor<f32>)
    dimensions = [0, 1]\n"""
SAFE_OVER_INPUT = {
    "elementwise": (plus("%k"), X + 1),
    "norm": (SUMS + plus("%s", ROW, V), X + X.sum(1, keepdims=True)),
    "softmax": (SOFTMAX, np.exp(X) / np.exp(X).sum(1, keepdims=True)),
    "epilogue": (matmul("%m", "%k", "%k") + plus("%m"), X + 4),
    "accumulator": (matmul("%y", "%k", "%k", "%x"), X + 4),
    "accumulator, doubled": (then_doubled(matmul("%y", "%k", "%k", "%x")), 2 * X + 8),
    "sort": (SORTED, X[::-1]),
    "sort of its input": (SORTED.replace("outs(", f"ins(%x : {T}) outs("), X[::-1]),
    "sort, doubled": (then_doubled(SORTED), 2 * X[::-1]),
    "scatter": (SCATTERED, X + 1),
    "scatter, doubled": (then_doubled(SCATTERED), 2 * X + 2),
    "scan": (SCANNED, 0 * X + [1, 2, 3, 4]),
    "scan of its input": (SCANNED.replace("%k", "%x"), X.cumsum(1)),
}
RACING_OVER_INPUT = {
    "left operand": matmul("%y", "%x", "%k"),
    "right operand": matmul("%y", "%k", "%x"),
    "operand and accumulator": matmul("%y", "%x", "%k", "%x"),
    "operand and residual": matmul("%m", "%x", "%k") + plus("%m"),
    "transposed": generic("%y", [("%x", SWAPPED, T)]),
    "reversed": generic("%y", [("%x", "(i, 3 - j)", T)]),
    "gathered": extracting("%j, %i").removeprefix(read("%x")).removesuffix(write("%y")),
    "sum of another row": SUMS + plus("%s", COLUMN, V),
    "sum of a column": SUMS.replace(f"-> {SAME}", f"-> {SWAPPED}", 1) + plus("%s", ROW, V),
    "row by parts": TOTAL
    + plus("%t", "()", "tensor<f32>").replace("%y", "%m")
    + SUMS.replace("%x", "%m")
    + plus("%s", ROW, V),
    "accumulator, transposed": matmul("%m", "%k", "%k", "%x") + generic("%y", [("%m", SWAPPED, T)]),
}


@pytest.mark.parametrize("name", SAFE_OVER_INPUT)
def test_a_result_may_replace_what_is_read_in_place_or_by_rows(name):
    ops, expected = SAFE_OVER_INPUT[name]
    np.testing.assert_allclose(after(over_input(ops))[0], expected, rtol=1e-5)
    assert verdict(over_input(ops)) is Verdict.CLEAN


@pytest.mark.parametrize("name", RACING_OVER_INPUT)
@pytest.mark.parametrize("level", ["command", "hal"])
def test_a_result_may_not_replace_what_other_workgroups_read(name, level):
    body = over_input(RACING_OVER_INPUT[name])
    with pytest.raises(IRError, match=r"race: .* loads bytes \[0, 64\) .* its result over them"):
        after(body, level)
    assert verdict(body, level) is Verdict.MAY


def test_a_part_may_be_updated_from_another_unless_they_overlap():
    def moved(to):
        return read("%x", "%both", 0, 2) + write("%x", "%both", to, 2)

    assert (after(moved(2))[0] == X[[0, 1, 0, 1]]).all()
    with pytest.raises(IRError, match=r"race: .* loads bytes \[16, 32\)"):
        after(moved(1))
    assert (verdict(moved(2)), verdict(moved(1))) == (Verdict.CLEAN, Verdict.FAULTY)


def test_a_workgroup_may_read_its_own_tile_in_any_order():
    row = "tensor<1x4xf32>"
    turned = generic("%y", [("%x", "(i, 3 - j)", row)], init="%x", type=row)
    body = GROUP + read("%x", "%both", "%g", 1) + turned + write("%y", "%both", "%g", 1)
    assert (after(body, groups=4)[0] == 2 * X[:, ::-1]).all()
    assert verdict(body) is Verdict.CLEAN


def test_a_scatter_may_take_its_updates_from_other_rows():
    row = "tensor<1x4xf32>"
    ops = SCATTERED.replace("[3, 2, 1, 0]", "3").replace("4xi32", "1xi32")
    ops = read("%u", "%both", 1, 1) + ops.replace(f"%k, %at : {T}", f"%u, %at : {row}")
    assert (after(over_input(ops))[0] == [*X[:3], X[3] + X[1]]).all()
    assert verdict(over_input(ops)) is Verdict.CLEAN
