"""Makes a random program's calls, on our runner or in real IREE, and says what the caller sees.

Both keep the caller's buffers and results from call to call, as a server would. What they give has
the form of the program's `expected`.
"""

import json
import tempfile
from pathlib import Path

import vendors

from pyrepro_opt import load
from pyrepro_opt.device import DeviceError
from pyrepro_opt.dialects.hal.types import BUFFER_VIEW
from pyrepro_opt.run.calling import convention_for
from pyrepro_opt.run.interpreter import blame

BACK_TO_STREAM = (
    "builtin.module(util.func(convert-scf-to-cf),iree-stream-optimization-pipeline,symbol-dce)"
)


def labelled(results, buffers):
    seen = {f"the results of call {number}": each for number, each in enumerate(results)}
    return seen | {f"buffer {number}": each for number, each in enumerate(buffers)}


def on_runner(document, program, seed):
    """Under the adversarial schedule. Between calls, only their fences are waited for."""
    loaded = load(document, schedule="adversarial", seed=seed)
    machine, view = loaded.machine, convention_for(BUFFER_VIEW, loaded.machine)
    buffers = [view.argument(each, f"buffer {n}") for n, each in enumerate(program.buffers)]

    def read(values):
        return [each if isinstance(each, list) else view.result(each).tolist() for each in values]

    def make(call):
        function = loaded.function(call.function)
        fence = convention_for(function.signature.inputs[-1], machine)
        fences = [fence.argument(None, name) for name in ("wait", "signal") if call.has_fences]
        arguments = [*(buffers[each] for each in call.buffers), *call.scalars, *fences]
        results = machine.call(function, arguments)
        assert not fences or fence.wait(fences[-1]), "the signal fence is never signalled"
        return read(results) if call.is_read_at_once else results

    try:
        results = [make(call) for call in program.calls]
        seen = labelled(map(read, results), read(buffers))
        machine.device.drain()
    except DeviceError as error:
        raise blame(document.root, error) from error
    return seen


def in_iree(text, stage, program):
    """`text` is what `iree-compile --compile-from=stage` takes."""
    script = {
        "buffers": [(each.tolist(), each.dtype.name) for each in program.buffers],
        "calls": [call._asdict() for call in program.calls],
    }
    python = vendors.find("iree-run-module").with_name("python")
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.vmfb")
        flags = f"--compile-from={stage}", "--mlir-disable-threading"
        vendors.run("iree-compile", "-", *flags, "-o", module, text=text)
        caller = Path(__file__).with_name("iree_caller.py")
        return labelled(*json.loads(vendors.run(python, caller, module, text=json.dumps(script))))


def plan_in_iree(plan, program):
    """By the route that docs/guides/stream.md gives for commands."""
    return in_iree(vendors.iree_opt(plan, f"--pass-pipeline={BACK_TO_STREAM}"), "stream", program)


def hal_in_iree(hal, program):
    return in_iree(hal, "executable-sources", program)
