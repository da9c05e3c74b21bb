"""Weights and inputs in files. IREE's own tools wrote the archives in weights/."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from pyrepro_opt import IRError, UsageError, load, parse
from pyrepro_opt.run.inputs import read_inputs

ARCHIVES = Path(__file__).with_name("weights")


def safetensors(path, dtype="I32", **arrays):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for key, values in arrays.items():
        raw = np.array(values, "<i4")
        place = [len(data), len(data) + raw.nbytes]
        header[key] = {"dtype": dtype, "shape": raw.shape, "data_offsets": place}
        data += raw.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)
    return path


def weight(*files, key="w", type="tensor<4xi32>"):
    text = f"""
    util.global private @w = #flow.parameter.named<"m"::"{key}"> : {type}
    func.func @f() -> {type} {{
      %w = util.global.load @w : {type}
      return %w : {type}
    }}"""
    return load(parse(text), parameters=[f"m={file}" for file in files]).call("f").results[0]


def test_irpa_data_and_splats():
    assert weight(ARCHIVES / "typed.irpa").tolist() == [1, 2, 3, 4]
    assert weight(ARCHIVES / "splat.irpa").tolist() == [7] * 4
    assert weight(ARCHIVES / "splat.irpa", key="d").tolist() == [9] * 4


def test_irpa_headers_are_chained(tmp_path):
    first = bytearray((ARCHIVES / "typed.irpa").read_bytes())
    first[16:24] = len(first).to_bytes(8, "little")
    (path := tmp_path / "both.irpa").write_bytes(first + (ARCHIVES / "splat.irpa").read_bytes())
    assert (weight(path).tolist(), weight(path, key="d").tolist()) == ([1, 2, 3, 4], [9] * 4)


def test_a_file_is_mapped_and_never_written(tmp_path):
    before = (path := safetensors(tmp_path / "a.safetensors", w=range(4))).read_bytes()
    array = base = weight(path)
    while isinstance(base.base, np.ndarray):
        base = base.base
    array[0] = 99
    assert isinstance(base, np.memmap) and path.read_bytes() == before


def test_the_first_file_with_a_key_gives_it(tmp_path):
    other = safetensors(tmp_path / "a.safetensors", w=[5] * 4)
    assert weight(other, ARCHIVES / "splat.irpa").tolist() == [5] * 4
    assert weight(ARCHIVES / "splat.irpa", other).tolist() == [7] * 4
    assert weight(other, ARCHIVES / "splat.irpa", key="d").tolist() == [9] * 4


def test_shards(tmp_path):
    safetensors(tmp_path / "1.safetensors", v=[1] * 4, w=[0] * 4)
    safetensors(tmp_path / "2.safetensors", w=[2] * 4)
    index, shards = tmp_path / "model.safetensors.index.json", {"v": "1.safetensors"}
    index.write_text(json.dumps({"weight_map": shards | {"w": "2.safetensors"}}))
    assert (weight(index, key="v")[0], weight(index)[0]) == (1, 2)
    for wrong, message in [("2", "which does not have it"), ("3", "3.safetensors: No such")]:
        index.write_text(json.dumps({"weight_map": shards | {"x": f"{wrong}.safetensors"}}))
        with pytest.raises(UsageError, match=message):
            weight(index)


def test_a_stored_type_must_be_the_one_asked_for(tmp_path):
    with pytest.raises(IRError, match=r"to be 4xf32; .*typed.irpa has 4xi32"):
        weight(ARCHIVES / "typed.irpa", type="tensor<4xf32>")
    with pytest.raises(IRError, match=r"to be 4xi32; .* has 2x2xi32"):
        weight(ARCHIVES / "typed.irpa", key="square")
    with pytest.raises(IRError, match="has 4xf32"):
        weight(safetensors(tmp_path / "a.safetensors", "F32", w=range(4)))
    assert weight(safetensors(tmp_path / "a.safetensors", "U32", w=range(4)))[3] == 3


@pytest.mark.parametrize("name", ["splat.irpa", "typed.irpa", "a.safetensors"])
def test_a_damaged_file_is_refused_or_read(tmp_path, name):
    path = safetensors(tmp_path / name, w=range(4))
    whole = (ARCHIVES / name if name.endswith("irpa") else path).read_bytes().rstrip(b"\0")
    for size in range(0, len(whole), 7):
        path.write_bytes(whole[:size])
        with pytest.raises(UsageError, match=f"{name} is not a whole"):
            weight(path)
    for at in range(0, min(len(whole), 300), 3):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0xC1]) + whole[at + 1 :] + bytes(64))
        try:
            assert weight(path).shape == (4,)
        except (UsageError, IRError) as error:
            assert name in str(error) or "parameter" in str(error)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open("all.npy", "wb") as file:
        for number in (1, 2, 3):
            np.save(file, np.float32([number]))
    np.float32([1, 2, 3]).tofile("x.bin")
    Path("cut.npy").write_bytes(Path("all.npy").read_bytes()[:130])
    np.save("bf16.npy", np.ones(2, ml_dtypes.bfloat16))
    np.save("f8.npy", np.ones(2, ml_dtypes.float8_e4m3fn))


@pytest.mark.parametrize(
    ("texts", "wanted"),
    [
        (["@all.npy", "+all.npy", "@all.npy"], [[1], [2], [1]]),
        (["*all.npy"], [[1], [2], [3]]),
        (["+all.npy", "*all.npy", "+4"], [[1], [2], [3], 4]),
        (["2xf32=@x.bin", "f32=+x.bin", "2xf32=+1 +2"], [[1, 2], 3, [1, 2]]),
        (["&2xi8=1 2", '"2xi8=3"', "(null)", "2xf16"], [[1, 2], [3, 3], None, [0, 0]]),
        (["2x*8=0A ff"], [[b"\x0a", b"\xff"]]),
    ],
)
def test_spellings_of_inputs(files, texts, wanted):
    assert [np.asarray(each).tolist() for each in read_inputs(texts)] == wanted


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["*all.npy", "+all.npy"], "no more arrays"),
        (["4xf32=@x.bin"], "takes 16 bytes, but the file has only 12"),
        (["@x.bin"], "raw bytes need a type"),
        (["1xf32=@all.npy"], "has a type of its own"),
        (["@cut.npy"], "cut.npy"),
        (["all.npy"], "no @FILE"),
    ],
)
def test_wrong_input_files(files, texts, message):
    with pytest.raises(UsageError, match=message):
        read_inputs(texts)


@pytest.mark.parametrize("through_a_view", [False, True])
@pytest.mark.parametrize(
    ("given", "element", "fits"),
    [
        ("@bf16.npy", "bf16", True),
        ("@bf16.npy", "f16", False),
        ("@bf16.npy", "i16", False),
        ("2xi16=1", "bf16", False),
        ("@f8.npy", "f8E4M3FN", True),
        ("@f8.npy", "i8", False),
    ],
)
def test_raw_bytes_fit_only_what_numpy_lacks(opt, files, through_a_view, given, element, fits):
    type = f"tensor<2x{element}>"
    argument = "%v: !hal.buffer_view" if through_a_view else f"%x: {type}"
    imported = f"%x = hal.tensor.import %v : !hal.buffer_view -> {type}" * through_a_view
    text = f"func.func @f({argument}) -> {type} {{\n{imported}\nreturn %x : {type} }}"
    result = opt("--run", f"--input={given}", text=text)
    assert result.stdout.endswith("=1 1\n") if fits else "argument 0 of @f" in result.stderr
