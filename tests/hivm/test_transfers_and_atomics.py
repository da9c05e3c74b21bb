"""The atomics, transfers, frees and raw addresses of MLIR's own dialects, in kernels and out."""

import numpy as np
import pytest
from hivm.conftest import expand

from pyrepro_opt import IRError, Verdict, lint, load, parse

CHIPS = "Ascend910B1", "Ascend950PR_9589"
CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4, 6))
X = np.arange(16, dtype=np.int32)
GM = "gm<16xi32>"


def kernel(body, chip=CHIPS[0]):
    return expand(f"""module attributes {{hacc.target = #hacc.target<"{chip}">}} {{
      func.func @f(%x: {GM}, %y: {GM}) attributes {{hacc.entry}} {{
        {CONSTANTS}
        {body}
        h.pipe_barrier[<PIPE_ALL>]
        return }} }}""")


def host(body):
    text = f"func.func @f(%x: {GM}, %y: {GM}) {{\n{CONSTANTS}\n{body}\nreturn }}"
    return text.replace(GM, "memref<16xi32>")


def after(text, **options):
    return load(parse(text), **options).call("f", X, 0 * X).arguments


def verdict(text):
    ((_, found),) = lint(text).verdicts
    return found


@pytest.mark.parametrize("chip", CHIPS)
def test_atomics_of_many_cores_do_not_race(chip):
    body = f"""
      %n = arith.constant 3 : i32
      %old = memref.atomic_rmw addi %n, %y[%c1] : (i32, {GM}) -> i32
      %older = memref.generic_atomic_rmw %x[%c2] : {GM} {{
        ^bb0(%e: i32):
          %new = arith.muli %e, %n : i32
          memref.atomic_yield %new : i32
      }}"""
    got = after(kernel(body, chip), cores=4)
    assert (got[0][2], got[1][1]) == (2 * 3**4, 4 * 3)
    assert lint(kernel(body, chip), grid=4).verdicts == [("@f", Verdict.CLEAN)]
    racy = kernel(f"{body}\n%seen = memref.load %y[%c1] : {GM}", chip)
    assert lint(racy, grid=4).verdicts == [("@f", Verdict.FAULTY)]
    with pytest.raises(IRError, match="race"):
        after(racy, cores=4)


@pytest.mark.parametrize(("kind", "wanted"), [("maxs", 4), ("maxu", -1), ("assign", -1)])
def test_an_atomic_gives_the_old_element(kind, wanted):
    got = after(
        host(f"""%n = arith.constant -1 : i32
          %old = memref.atomic_rmw {kind} %n, %x[%c4] : (i32, {GM}) -> i32
          memref.store %old, %y[%c0] : {GM}""")
    )
    assert (got[0][4], got[1][0]) == (wanted, 4)


TAG = "%tag = memref.alloc() : memref<1xi32>\n"
START = f"{TAG}memref.dma_start %x[%c2], %y[%c1], %c6, %tag[%c0] : {GM}, {GM}, memref<1xi32>\n"
WAIT = "memref.dma_wait %tag[%c0], %c6 : memref<1xi32>\n"
LOOK = f"%seen = memref.load %y[%c1] : {GM}\n"
PLACES = [host, *[lambda body, chip=chip: kernel(body, chip) for chip in CHIPS]]


@pytest.mark.parametrize("place", PLACES)
def test_a_transfer_is_done_only_at_its_wait(place):
    assert after(place(START + WAIT + LOOK))[1][:8].tolist() == [0, *X[2:8], 0]
    with pytest.raises(IRError, match="race"):
        after(place(START + LOOK + WAIT))
    with pytest.raises(IRError, match="deadlock: no transfer"):
        after(place(START + WAIT + WAIT))


@pytest.mark.parametrize("chip", CHIPS)
def test_a_transfer_is_proved_only_if_its_wait_comes_next(chip):
    assert verdict(kernel(START + WAIT + LOOK, chip)) is Verdict.CLEAN
    assert verdict(kernel(START + LOOK + WAIT, chip)) is Verdict.NOT_ANALYSED
    too_long = "%n = arith.constant 15 : index\n" + (START + WAIT).replace("%c6", "%n")
    assert verdict(kernel(too_long, chip)) is Verdict.FAULTY


def test_a_stride_is_that_of_the_slower_memory():
    fast, tag = "memref<6xi32, 1>", "memref<1xi32>"
    got = after(
        host(f"""{TAG} %f = memref.alloc() : {fast}
          memref.dma_start %x[%c1], %f[%c0], %c6, %tag[%c0], %c4, %c2 : {GM}, {fast}, {tag}
          {WAIT}
          affine.dma_start %f[0], %y[%c1 + 1], %tag[0], %c6, %c2, %c1 : {fast}, {GM}, {tag}
          affine.dma_wait %tag[0], %c6 : {tag}""")
    )
    wanted = 0 * X
    wanted[2:14:2] = X[1:13].reshape(3, 4)[:, :2].ravel()
    np.testing.assert_array_equal(got[1], wanted)


UB = "ub<4xi32>"
BUFFERS = f"""%yes = arith.constant true
  %no = arith.constant false
  %a = memref.alloc() : {UB}
  %b = memref.alloc() : {UB}
  %n = arith.constant 1 : i32
"""
USE = f"\nmemref.store %n, %a[%c0] : {UB}"


@pytest.mark.parametrize(
    ("operands", "is_freed", "wanted"),
    [
        (f"(%a : {UB}) if (%yes)", True, Verdict.FAULTY),
        (f"(%a : {UB}) if (%no)", False, Verdict.CLEAN),
        (f"(%a, %b : {UB}, {UB}) if (%no, %yes)", False, Verdict.CLEAN),
        (f"(%a, %a : {UB}, {UB}) if (%yes, %yes)", True, Verdict.NOT_ANALYSED),
        (f"(%a : {UB}) if (%yes) retain (%a : {UB})", False, Verdict.NOT_ANALYSED),
    ],
)
def test_dealloc_frees_what_it_owns_and_does_not_retain(operands, is_freed, wanted):
    text = kernel(f"{BUFFERS} bufferization.dealloc {operands} {USE}")
    assert verdict(text) is wanted
    if is_freed:
        with pytest.raises(IRError, match="use-after-free"):
            after(text)
    else:
        after(text)


def test_dealloc_hands_ownership_to_what_it_retains():
    stores = "".join(
        f"%e{n} = arith.extui %r#{n} : i1 to i32\nmemref.store %e{n}, %y[%c{n}] : {GM}\n"
        for n in (0, 1)
    )
    dealloc = f"%r:2 = bufferization.dealloc (%a : {UB}) if (%yes) retain (%b, %a : {UB}, {UB})\n"
    assert after(kernel(BUFFERS + dealloc + stores))[1][:2].tolist() == [0, 1]


@pytest.mark.parametrize("chip", CHIPS)
def test_an_address_leads_back_to_its_memory(chip):
    def body(step):
        return f"""
          %p = memref.extract_aligned_pointer_as_index %y : {GM} -> index
          %base = arith.index_cast %p : index to i64
          %step = arith.constant {step} : i64
          %at = arith.addi %base, %step : i64
          %m = h.pointer_cast(%at) : gm<4xi32>
          %n = arith.constant 7 : i32
          memref.store %n, %m[%c1] : gm<4xi32>"""

    assert after(kernel(body(8), chip))[1].tolist() == [0, 0, 0, 7] + [0] * 12
    with pytest.raises(IRError, match="out-of-bounds"):
        after(kernel(body(60), chip))
    with pytest.raises(IRError, match="did not get the address"):
        after(kernel(body(-8), chip))
    assert verdict(kernel(body(60), chip)) is Verdict.MAY
