"""`pyrepro-compile` with real IREE. Where the target does not matter it is VMVX, which is quick."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import vendors

from pyrepro_opt import IRError, compile_file, listening, load, parse, to_text
from pyrepro_opt.dialects.stream.cmd import CmdDispatch

pytestmark = vendors.needs_iree
EXAMPLES = Path(__file__).parents[2] / "testdata" / "examples"
DYNAMIC = EXAMPLES / "model.mlir"
LOCAL = "--iree-hal-target-device=local"
VMVX = [LOCAL, "--iree-hal-local-target-device-backends=vmvx"]
CPU = [
    LOCAL,
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]
SQUARE = """
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = OP %x, %x : TYPE
  return %y : tensor<4xf32>
}
"""
LINALG = SQUARE.replace("OP", "arith.mulf").replace("TYPE", "tensor<4xf32>")
CACHE = """
util.func public @main(%cache: !hal.buffer_view, %row: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %old = hal.tensor.import %cache : !hal.buffer_view -> tensor<12xf32>
  %first = flow.tensor.slice %old[%c0 for %c4] : tensor<12xf32> -> tensor<4xf32>
  %sum = arith.addf %first, %row : tensor<4xf32>
  %new = flow.tensor.update %sum, %old[%c0] : tensor<4xf32> -> %old as tensor<12xf32>
  %stored = hal.tensor.alias %new : tensor<12xf32> to %cache : !hal.buffer_view
  %kept = util.optimization_barrier %stored : tensor<12xf32>
  %square = arith.mulf %row, %row : tensor<4xf32>
  util.return %square : tensor<4xf32>
}
"""


def figures(result, measure):
    assert result.exit_code == 0, result.stderr
    return re.search(
        rf"(?m)^  {measure} +(\S+(?: \w*B)?) +(\S+(?: \w*B)?)$", result.stderr
    ).groups()


def verified(result, runner="IREE's runtime"):
    assert result.exit_code == 0, result.stderr
    assert f"Verified on {runner}, over two calls" in result.stderr
    if runner != "numpy":
        assert figures(result, "peak") == figures(result, "measured peak")


def test_a_static_torch_model_with_seeded_weights_takes_less_memory(compiler):
    result = compiler(EXAMPLES / "mlp-torch.mlir", "-o", "out", "--verify", "--favor=memory", *CPU)
    verified(result)
    assert figures(result, "peak") == ("576 KiB", "128 KiB")
    assert figures(result, "dispatches") == ("2", "16")
    assert "no file has 4 parameters" in result.stderr


def test_a_dynamic_model_runs_at_other_sizes_too(compiler):
    result = compiler(DYNAMIC, "-o", "out.vmfb", "--verify", "--dim=16", *VMVX)
    verified(result)
    assert figures(result, "peak")[0] == "768 B"
    said = vendors.run("iree-run-module", "--module=out.vmfb", "--input=1x4xf32=0.5")
    assert "1x4xf32=[0.0284759 0.0172715 0.306145 0.648108]" in said


def test_a_data_tiled_model_is_verified_and_its_ir_runs_on_numpy(compiler):
    tiling = "--iree-dispatch-creation-data-tiling"
    verified(compiler(DYNAMIC, "-o", "out.mlir", "--emit=ir", "--verify", tiling, *CPU))
    text, x = Path("out.mlir").read_text(), np.linspace(-1, 1, 20, dtype=np.float32).reshape(5, 4)
    assert "innerTileSizes" in text
    plain = load(parse((EXAMPLES / "model-flow.mlir").read_text())).call("main", x)
    load(parse(text), schedule="adversarial").call("main", x).expect(*plain.results)


def test_a_model_that_writes_its_cache_is_verified(compiler):
    verified(compiler("-", "-o", "out", "--verify", *VMVX, text=CACHE))


@pytest.mark.parametrize("emit", ["module", "ir"])
def test_weights_in_the_file_reach_the_output(compiler, emit):
    """A model has them in a `dense_resource` unless it was exported with parameters."""
    weights = np.arange(256, dtype=np.float32)
    text = f"""
    func.func @main(%x: tensor<256xf32>) -> tensor<256xf32> {{
      %w = arith.constant dense_resource<w> : tensor<256xf32>
      %y = arith.addf %x, %w : tensor<256xf32>
      return %y : tensor<256xf32>
    }}
    {{-# dialect_resources: {{builtin: {{w: "0x04000000{weights.tobytes().hex()}"}}}} #-}}
    """
    assert compiler("-", "-o", "out", f"--emit={emit}", *VMVX, text=text).exit_code == 0
    if emit == "ir":
        assert "#util.composite" in Path("out").read_text()
        assert compiler("out", "-o", "out").exit_code == 0
    vendors.run("iree-run-module", "--module=out", "--input=256xf32=1", "--output=@y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), weights + 1)


def test_a_trace_of_two_dynamic_tensors_reaches_the_module(compiler):
    text = LINALG.replace("4x", "?x").replace("%x, %x", "%x, %z")
    text = text.replace("(%x: ", "(%z: tensor<?xf32>, %x: ")
    tracing = "--iree-flow-trace-dispatch-tensors"
    assert compiler("-", "-o", "out", tracing, *VMVX, text=text).exit_code == 0
    said = vendors.run("iree-run-module", "--module=out", "--input=2xf32=3", "--input=2xf32=5")
    assert "2xf32=15 15" in said
    flow = vendors.run("iree-compile", "-", tracing, *VMVX, "--compile-to=flow", text=text)
    assert "flow.tensor.trace" in vendors.iree_opt(to_text(parse(flow)))


def test_a_lost_write_to_an_argument_fails_and_can_be_reproduced(compiler, plant):
    plant(lambda root: root.walk(CmdDispatch)[0].erase())
    Path("cache.mlir").write_text(CACHE)
    Path("out").write_text("old")
    result = compiler(
        "cache.mlir", "-o", "out", "--verify", "--input=12xf32=1", "--input=4xf32=2", *VMVX
    )
    assert result.exit_code == 1
    assert "our plan changes an argument: argument 0 of @main differs in 4 of 12" in result.stderr
    assert "the largest difference is 4" in result.stderr
    assert Path("out").read_text() == "old"
    (script,) = Path().glob("out.failed-*/reproduce.sh")
    assert str(script) in result.stderr
    again = subprocess.run(["sh", "-e", script], capture_output=True, text=True)
    assert again.returncode == 0, again.stderr  # Another process has no planted pass.
    assert "two calls on the given inputs" in again.stderr


def test_a_wrong_result_fails_in_the_library_too(tmp_path, plant):
    plant(lambda root: root.walk(CmdDispatch)[-1].erase())
    with pytest.raises(IRError, match="our plan changes a result: result 0 of @main"):
        compile_file(DYNAMIC, tmp_path / "out", VMVX, verify=True)
    assert not (tmp_path / "out").exists()


def test_a_gpu_target_is_compiled_and_checked_on_numpy(compiler, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = compiler("-", "-o", "out", "--verify", "--iree-hal-target-device=cuda", text=LINALG)
    verified(result, "numpy")
    assert "warning: the target cannot run here" in result.stderr
    assert b"cuda-nvptx-fb" in Path("out").read_bytes()


@pytest.mark.parametrize(
    "text",
    [
        SQUARE.replace("OP", "stablehlo.multiply").replace("TYPE", "tensor<4xf32>"),
        SQUARE.replace("OP", "tosa.add")
        .replace("TYPE", "(T, T) -> T")
        .replace("T", "tensor<4xf32>"),
    ],
    ids=["stablehlo", "tosa"],
)
def test_other_dialects_as_bytecode(compiler, text):
    vendors.iree_opt(text, "--emit-bytecode", "-o", "in.mlirbc")
    assert compiler("in.mlirbc", "-o", "out.vmfb", *VMVX).exit_code == 0
    assert "4xf32=4 4 4 4" in vendors.run("iree-run-module", "--module=out.vmfb", "--input=4xf32=2")


@pytest.mark.parametrize("form", [[], ["--emit-mlir-bytecode"]], ids=["text", "bytecode"])
def test_flow_skips_the_front_half(tmp_path, form):
    flow, done = tmp_path / "flow", []
    vendors.run("iree-compile", "-", *VMVX, "--compile-to=flow", *form, "-o", flow, text=LINALG)
    assert compile_file(flow, emit="ir", progress=done.append).contents.count(b"cmd.dispatch") == 1
    assert "refine-usage" in done and "IREE's front half" not in done


def test_commands_never_go_through_the_stream_phase_again(compiler):
    assert compiler("-", "-o", "ir", "--emit=ir", *VMVX, text=LINALG).exit_code == 0
    refused = compiler("ir", "-o", "out.vmfb", "--compile-from=flow")
    assert refused.exit_code == 2 and "has Stream commands" in refused.stderr
    assert "the input has a plan already" in compiler("ir", "-o", "out.vmfb").stderr
    assert "4xf32=9 9 9 9" in vendors.run("iree-run-module", "--module=out.vmfb", "--input=4xf32=3")


def test_settings_of_the_stream_phase_reach_our_plan(tmp_path):
    flags = [
        "--iree-stream-resource-min-offset-alignment=1024",
        "--iree-stream-partitioning-favor=debug",
        "--iree-scheduling-dump-statistics-format=csv",
        f"--iree-scheduling-dump-statistics-file={tmp_path / 'a b.csv'}",
    ]
    said = []
    with listening(said.append):
        done = compile_file(DYNAMIC, None, VMVX + flags, dim=1, emit="ir")
    assert done.figures[0].ours > 2048 and "Dispatches" in (tmp_path / "a b.csv").read_text()
    assert ["changes only IREE's own plan" in each.message for each in said] == [True]


def test_a_budget_that_cannot_be_met_is_an_error_at_the_users_line(compiler):
    result = compiler(DYNAMIC, "-o", "out", "--max-bytes=1", "--dim=64", *VMVX)
    assert result.exit_code == 1 and not Path("out").exists()
    assert "no schedule fits max-bytes=1" in result.stderr and f"{DYNAMIC}:3:1" in result.stderr


def test_errors_of_both_halves_name_the_users_line(compiler):
    name = "a $(b); 'c'.mlir"
    Path(name).write_text(LINALG.replace("%x, %x", "%x, %z"))
    assert f"{name}:3:23: error: use of undeclared" in compiler(name, "-o", "out", *VMVX).stderr
    Path(name).write_text(LINALG.replace("f32", "f16"))  # VMVX cannot compute with these.
    result = compiler(name, "-o", "out", *VMVX)
    assert result.exit_code == 1 and re.search(rf"{re.escape(name)}:3:\d+: error", result.stderr)
