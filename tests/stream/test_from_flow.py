"""A Flow program gives the same results as it is, in the tensor phase, and as commands."""

import pytest

TWICE = """
flow.executable private @e {
  flow.executable.export public @twice
  builtin.module {
    func.func @twice(%b: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>, %n: index) {
      %t = flow.dispatch.tie_shape %b
          : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>{%n}
      %x = iree_tensor_ext.dispatch.tensor.load %t, offsets = [0], sizes = [%n], strides = [1]
          : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>{%n} -> tensor<?xf32>
      %y = arith.addf %x, %x : tensor<?xf32>
      iree_tensor_ext.dispatch.tensor.store %y, %t, offsets = [0], sizes = [%n], strides = [1]
          : tensor<?xf32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<?xf32>>{%n}
      return
    }
  }
}
util.global private mutable @state = dense<[5.0, 6.0, 7.0, 8.0]> : tensor<4xf32>
util.global private @halves = dense<0.5> : tensor<4xf32>
util.func private @twice(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %y = flow.dispatch @e::@twice(%x, %n) : (tensor<?xf32>{%n}, index) -> %x{%n}
  util.return %y : tensor<?xf32>
}
"""

MAIN = """
util.func public @main(%view: !hal.buffer_view, %wait: !hal.fence, %done: !hal.fence)
    -> (!hal.buffer_view, !hal.buffer_view) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %nine = arith.constant 9.0 : f32
  %n = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index
  %x = hal.tensor.import wait(%wait) => %view : !hal.buffer_view -> tensor<?xf32>{%n}
  BODY
  %ready:2 = hal.tensor.barrier join(%y, %x : tensor<?xf32>, tensor<?xf32>) => %done : !hal.fence
  %out = hal.tensor.export %ready#0 : tensor<?xf32>{%n} -> !hal.buffer_view
  %same = hal.tensor.export %ready#1 : tensor<?xf32>{%n} -> !hal.buffer_view
  util.return %out, %same : !hal.buffer_view, !hal.buffer_view
}
"""

CALL = "util.call @twice({}, %n) : (tensor<?xf32>, index) -> tensor<?xf32>"
PROGRAMS = {
    "a tied dispatch leaves its operand alone": (f"%y = {CALL.format('%x')}", "2 4 6 8"),
    "a store sets one element of a matrix": (
        """%m = flow.tensor.reshape %x : tensor<?xf32>{%n} -> tensor<2x2xf32>
        %s = flow.tensor.store %nine, %m[%c0, %c1] : tensor<2x2xf32>
        %y = flow.tensor.reshape %s : tensor<2x2xf32> -> tensor<?xf32>{%n}""",
        "1 9 3 4",
    ),
    "slice, load, splat and update": (
        """%p = flow.tensor.slice %x[%c2 for %c2] : tensor<?xf32>{%n} -> tensor<2xf32>
        %e = flow.tensor.load %p[%c1] : tensor<2xf32>
        %s = flow.tensor.splat %e : tensor<?xf32>{%n}
        %y = flow.tensor.update %p, %s[%c1] : tensor<2xf32> -> %s as tensor<?xf32>{%n}""",
        "4 3 4 4",
    ),
    "a loaded global outlives a store": (
        """%old = util.global.load @state : tensor<4xf32>
        %h = util.global.load @halves : tensor<4xf32>
        util.global.store %h, @state : tensor<4xf32>
        %new = util.global.load @state : tensor<4xf32>
        %e = flow.tensor.load %new[%c2] : tensor<4xf32>
        %s = flow.tensor.store %e, %old[%c0] : tensor<4xf32>
        %y = flow.tensor.reshape %s : tensor<4xf32> -> tensor<?xf32>{%n}""",
        "0.5 6 7 8",
    ),
    "a loop": (
        f"""%y = scf.for %i = %c0 to %n step %c2 iter_args(%a = %x) -> tensor<?xf32> {{
          %b = {CALL.format("%a")}
          scf.yield %b : tensor<?xf32>
        }}""",
        "4 8 12 16",
    ),
    "branches and a choice": (
        f"""cf.br ^loop(%x : tensor<?xf32>)
        ^loop(%a: tensor<?xf32>):
        %b = {CALL.format("%a")}
        %e = flow.tensor.load %b[%c1] : tensor<?xf32>{{%n}}
        %more = arith.cmpf olt, %e, %nine : f32
        cf.cond_br %more, ^loop(%b : tensor<?xf32>), ^end
        ^end:
        %y = arith.select %more, %b, %a : tensor<?xf32>""",
        "4 8 12 16",
    ),
}
STEPS = "convert-to-stream,refine-usage,schedule-execution,inject-sync,reuse-allocations"


def program(body):
    return TWICE + MAIN.replace("BODY", body)


@pytest.mark.parametrize("pipeline", ["", "iree-stream-conversion", "convert-to-stream", STEPS])
@pytest.mark.parametrize("name", PROGRAMS)
def test_results_are_the_same_at_each_stage(opt, name, pipeline):
    body, expected = PROGRAMS[name]
    flags = f"--pass-pipeline={pipeline}", "--run", "--schedule=adversarial"
    result = opt(*flags, "--input=4xf32=1 2 3 4", text=program(body))
    wanted = f"// result[0]: 4xf32={expected}\n// result[1]: 4xf32=1 2 3 4\n"
    assert result.stdout.endswith(wanted), result.stderr


def test_the_step_changes_nothing_the_second_time(opt):
    once = opt("--convert-to-stream", text=program(PROGRAMS["a loop"][0])).stdout
    assert "stream.async.dispatch" in once and "__size" not in once
    assert once.count("util.initializer") == 1
    assert opt("--convert-to-stream", text=once).stdout == once


@pytest.mark.parametrize("first", [[], ["--iree-stream-conversion"]])
def test_the_later_steps_name_the_missing_one(opt, first):
    result = opt(*first, "--refine-usage", text=program(PROGRAMS["a loop"][0]))
    assert result.exit_code == 1 and "run convert-to-stream first" in result.stderr


@pytest.mark.parametrize("step", ["--convert-to-stream", "--refine-usage"])
def test_a_source_program_is_sent_to_iree(opt, step):
    source = """func.func @f(%x: tensor<2x2xf32>) {
      %y = linalg.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>)
          outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
      return
    }"""
    result = opt(step, text=source)
    assert result.exit_code == 1 and "iree-compile --compile-to=flow" in result.stderr


@pytest.mark.parametrize("pipeline", ["", "iree-stream-conversion"])
def test_a_box_outside_of_its_tensor_stops_the_run(opt, pipeline):
    body = "%y = flow.tensor.slice %x[%c1 for %n] : tensor<?xf32>{%n} -> tensor<?xf32>{%n}"
    result = opt(f"--pass-pipeline={pipeline}", "--run", "--input=4xf32=1", text=program(body))
    assert "takes [1, 5) of axis 0, which has 4" in result.stderr


def test_an_executable_that_nothing_dispatches_goes(opt):
    result = opt(
        "--convert-to-stream", text=program(PROGRAMS["a loaded global outlives a store"][0])
    )
    assert "stream.async.fill" in result.stdout and "executable" not in result.stdout
