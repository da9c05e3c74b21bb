"""The library takes IR as deep as the commands do."""

import subprocess
import sys

import pytest

DEEP = "module {" * 60 + "module attributes {a.b = " + "[" * 240 + "]" * 240 + "} {}" + "}" * 60


@pytest.mark.parametrize(
    "call", ["'[[[' in to_text(parse(text))", "not lint(text).findings", "fix(text).text == text"]
)
def test_deep_ir_fits_in_a_fresh_process(call):
    program = f"from pyrepro_opt import *; text = {DEEP!r}; print({call})"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("True\n", "")
