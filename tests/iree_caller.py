"""Makes calls to a compiled module in IREE's runtime, for `callers.in_iree`.

It is a process of its own, since a wrong plan can crash the runtime. It reads the buffers and calls
as JSON, and prints each call's results and what the buffers hold in the end.
"""

import json
import sys
from pathlib import Path

import numpy as np
from iree import runtime


def main(path, buffers, calls):
    device = runtime.get_driver("local-task").create_default_device()
    instance = runtime.VmInstance()
    module = runtime.VmModule.copy_buffer(instance, Path(path).read_bytes())
    hal = runtime.create_hal_module(instance, device)
    context = runtime.VmContext(instance, modules=[hal, module])
    views = [runtime.asdevicearray(device, np.array(*each))._buffer_view for each in buffers]

    def contents(view):
        is_empty = 0 in view.shape  # Such a buffer cannot be mapped.
        return [] if is_empty else runtime.DeviceArray(device, view).to_host().tolist()

    def read(values):
        return [each if isinstance(each, list) else contents(each) for each in values]

    def make(function, buffers, scalars, has_fences, is_read_at_once):
        arguments, returned = runtime.VmVariantList(0), runtime.VmVariantList(0)
        for each in buffers:
            arguments.push_ref(views[each])
        for each in scalars:
            arguments.push_int(each)
        ready, done = device.create_semaphore(0), device.create_semaphore(0)
        fences = [runtime.HalFence.create_at(each, 1) for each in (ready, done) if has_fences]
        for each in fences:
            arguments.push_ref(each)
        context.invoke(module.lookup_function(function), arguments, returned)
        ready.signal(1)  # Only now, so a function that blocks on its wait fence hangs.
        for each in fences:
            each.wait()
        results = [returned.get_as_object(n, runtime.HalBufferView) for n in range(len(returned))]
        return read(results) if is_read_at_once else results

    results = [make(**call) for call in calls]
    print(json.dumps([[read(each) for each in results], read(views)]))


if __name__ == "__main__":
    main(sys.argv[1], **json.load(sys.stdin))
