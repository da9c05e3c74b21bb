"""IREE's code generation is not done here, and its passes say how to go on."""

import pytest


@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("materialize-dispatch-instrumentation=buffer-size=16mib", "stream"),
        ("configure-executables", "executable-sources"),
        ("translate-all-executables", "executable-sources"),
        ("translate-target-executable-variants=target=vmvx", "executable-sources"),
        ("serialize-all-executables", "executable-sources"),
    ],
)
def test_code_generation_gives_the_hand_off(opt, name, stage):
    result = opt(f"--iree-hal-{name}", text="module {}")
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"iree-compile --compile-from={stage} " in result.stderr
