"""Plans of random kernels, held to plain numpy and to the vendor's planner."""

import pytest
from random_chains import Chain, check
from vendors import ToolError, bishengir_opt, needs_ascend

from pyrepro_opt import parse, to_text, transform
from pyrepro_opt.ir.diagnostics import IRError
from pyrepro_opt.ir.interfaces import Function
from pyrepro_opt.passes.hivm.plan_memory import copies_that_fit


def on_chip_of(size, text):
    entry = f'#hacc.target_device_spec<#dlti.dl_entry<"UB_SIZE", {8 * size} : i32>>'
    spec = f'dlti.target_system_spec = #dlti.target_system_spec<"NPU" : {entry}>'
    return parse(f"module attributes {{{spec}}} {{\n{text}\n}}")


def tightest_plan(kernel, passes):
    for size in range(256, 4096, 128):
        try:
            return transform(on_chip_of(size, kernel.text()), passes)
        except IRError as error:
            assert "does not fit" in str(error)
    raise AssertionError("it never fits")


@pytest.mark.parametrize("seed", [*range(6), 26, 28, 47, 119])
def test_the_tightest_plan_keeps_the_results(seed):
    kernel = Chain(seed, marks=seed % 2)
    passes = ["hivm-inject-sync", "hivm-plan-memory"][:: 1 if seed % 3 else -1]
    document = tightest_plan(kernel, passes)
    assert "memref.alloc(" not in to_text(document)
    check(kernel, document)


@pytest.mark.parametrize(("size", "copies"), [(4096, 4), (800, 3), (512, 2), (256, 1)])
def test_asking_for_copies_changes_nothing(size, copies):
    gm, ub = (f"memref<64xf32, #hivm.address_space<{space}>>" for space in ("gm", "ub"))
    document = on_chip_of(
        size,
        f"""func.func @f(%x: {gm}, %y: {gm}, %n: index) {{
          scf.for %i = %n to %n step %n {{
            %u = memref.alloc() : {ub}
            annotation.mark %u {{hivm.multi_buffer = 4 : i32}} : {ub}
            hivm.hir.load ins(%x : {gm}) outs(%u : {ub})
            hivm.hir.store ins(%u : {ub}) outs(%y : {gm})
          }}
          return
        }}""",
    )
    before = to_text(document)
    assert [*copies_that_fit(*document.root.walk(Function)).values()] == [copies]
    assert to_text(document) == before


@needs_ascend
@pytest.mark.parametrize("seed", range(1, 5))
def test_the_largest_kernel_that_the_vendor_fits(seed):
    """Without loops, since the vendor overlays what a loop starts from even if it is needed."""
    for unit in range(4096, 0, -512):
        kernel = Chain(seed, ops=8, unit=unit, nests=False)
        try:
            bishengir_opt(kernel.text(), "-hivm-plan-memory")
        except ToolError as error:
            assert "overflow" in str(error)
        else:
            break
    check(kernel, transform(parse(kernel.text()), ["hivm-plan-memory", "hivm-inject-sync"]))
