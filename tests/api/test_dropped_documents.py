"""A process that reads one file after another keeps nothing of those that it has dropped."""

import gc
import re
import weakref
from contextlib import suppress
from pathlib import Path

import pytest

from pyrepro_opt import IRError, lint, load, parse, to_text, transform
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import F32, TensorType

TESTDATA = Path(__file__).parents[2] / "testdata"
MAIN_JOB = "refine-usage,schedule-execution,inject-sync,reuse-allocations"
MATMUL = """
#shifted = affine_map<(i) -> (i + {n})>
func.func @main(%a: tensor<{n}x{n}xf32>, %b: tensor<99xi{n}>) -> tensor<{n}x{n}xf32> {{
  %0 = linalg.matmul ins(%a, %a : tensor<{n}x{n}xf32>, tensor<{n}x{n}xf32>)
      outs(%a : tensor<{n}x{n}xf32>) -> tensor<{n}x{n}xf32> loc("file{n}":1:2)
  %1 = tensor.empty() : tensor<2xi{n}>
  %2 = linalg.generic {{indexing_maps = [#shifted, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}} ins(%b : tensor<99xi{n}>) outs(%1 : tensor<2xi{n}>) {{
  ^bb0(%x: i{n}, %y: i{n}):
    linalg.yield %x : i{n}
  }} -> tensor<2xi{n}>
  return %0 : tensor<{n}x{n}xf32>
}}
"""


def alive():
    gc.collect()
    return {id(each): each for each in gc.get_objects() if isinstance(each, Attribute | Op)}


def run(n):
    program = load(document := parse(MATMUL.format(n=n)))
    program.call("main", *program.sample_inputs("main"))
    to_text(transform(document, "canonicalize,cse"), debuginfo=True)


def example(name, pipeline):
    def job(n):
        text = (TESTDATA / "examples" / name).read_text(encoding="utf-8")
        document = transform(parse(re.sub(r"@(\w+)", rf"@\1_{n}", text)), pipeline)
        lint(to_text(document))

    return job


def fail(n):
    with suppress(IRError):
        parse(f"#a = [tensor<{n}xi{n}>]\nno op")


JOBS = {
    "run": run,
    "plan": example("control-flow.mlir", MAIN_JOB),
    "from flow": example("model-flow.mlir", f"convert-to-stream,{MAIN_JOB}"),
    "kernel": example("add-tiles.mlir", MAIN_JOB),
    "error": fail,
}


@pytest.mark.parametrize("job", JOBS)
def test_nothing_of_a_dropped_document_stays(job):
    JOBS[job](37)  # It imports declarations, which have types and attributes of their own.
    before = alive()
    JOBS[job](41)
    assert [each for key, each in alive().items() if key not in before] == []


def test_a_type_is_one_object_for_as_long_as_it_is_held():
    held = TensorType((12345,), F32)
    parse("func.func private @f(tensor<12345xf32>)")
    gc.collect()
    assert TensorType((12345,), F32, None) is held
    gone = weakref.ref(held)
    del held
    assert gone() is None
    assert TensorType((12345,), F32) is TensorType((12345,), F32, None)
