"""A script that calls a module in IREE's runtime: `python caller.py ORDERS.json MODULE FOLDER`.

It has a process of its own, since a wrong plan can crash the runtime. That may be another Python
than ours, so it imports nothing from this package. Buffers come and go as files of raw bytes, and
FOLDER/calls.json says what each call gave.
"""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from iree import runtime

_TIMING_SECONDS, _TIMED_CALLS = 0.2, 20


class Session:
    def __init__(self, orders: Any, path: str, folder: Path) -> None:
        self.folder, self.saved = folder, 0
        self.drivers = [runtime.get_driver(name) for name in orders["drivers"]]
        self.devices = [driver.create_default_device() for driver in self.drivers]
        self.device, instance = self.devices[0], runtime.VmInstance()
        (folder / "has-devices").touch()
        indices: dict[str, Any] = {}
        for scope, file in orders["parameters"]:
            indices.setdefault(scope, runtime.ParameterIndex()).load(file)
        providers = [index.create_provider(scope=scope) for scope, index in indices.items()]
        self.module = runtime.VmModule.mmap(instance, path)
        modules = [
            runtime.create_hal_module(instance, devices=self.devices),
            runtime.create_io_parameters_module(instance, *providers),
            self.module,
        ]
        self.context = runtime.VmContext(instance, modules=modules)
        (folder / "is-loaded").touch()

    def argument(self, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        buffer = self.device.allocator.allocate_buffer_copy(
            runtime.MemoryType.DEVICE_LOCAL,
            runtime.BufferUsage.DEFAULT,
            self.device,
            np.fromfile(given["file"], np.uint8),
        )
        return runtime.HalBufferView(buffer, given["shape"], given["code"])

    def call(self, name: str, given: list[Any], values: list[Any]) -> tuple[Any, float]:
        arguments, results = runtime.VmVariantList(0), runtime.VmVariantList(0)
        fences: list[Any] = []
        for each, value in zip(given, values, strict=True):
            if each == "fence":  # The first is waited for, and the second is signalled.
                semaphore = self.device.create_semaphore(0 if fences else 1)
                fences.append(runtime.HalFence.create_at(semaphore, 1))
                arguments.push_ref(fences[-1])
            elif isinstance(each, dict):
                arguments.push_ref(value if each["is_view"] else value.get_buffer())
            else:
                (arguments.push_float if isinstance(each, float) else arguments.push_int)(value)
        start = time.perf_counter()
        self.context.invoke(self.module.lookup_function(name), arguments, results)
        for fence in fences:
            fence.wait()
        return results, time.perf_counter() - start

    def save(self, value: Any) -> Any:
        if isinstance(value, runtime.VmRef):
            value = value.deref(runtime.HalBufferView)
        if not isinstance(value, runtime.HalBufferView):
            return value
        self.saved += 1
        file, size = self.folder / f"{self.saved}.bin", value.byte_length
        raw = runtime.HalBufferView(value.get_buffer(), [size], runtime.HalElementType.UINT_8)
        # An empty buffer cannot be mapped.
        file.write_bytes(runtime.DeviceArray(self.device, raw).to_host().tobytes() if size else b"")
        return {"file": str(file), "shape": list(value.shape), "code": int(value.element_type)}


def main(orders_file: str, path: str, folder: str) -> None:
    orders = json.loads(Path(orders_file).read_text("utf-8"))
    session, functions = Session(orders, path, Path(folder)), orders["functions"]
    values = {name: [session.argument(each) for each in given] for name, given in functions.items()}
    calls: dict[str, list[Any]] = {name: [] for name in functions}
    seconds = {}
    for name in [*functions] * 2:  # In turn, so that each sees what the others leave in globals.
        results, seconds[name] = session.call(name, functions[name], values[name])
        returned = [session.save(results.get_variant(at)) for at in range(len(results))]
        calls[name].append([returned, [session.save(each) for each in values[name]]])
    for name, given in functions.items():
        # Fresh arguments, as a function may count in them. Its state may not allow more calls.
        for _ in range(min(int(_TIMING_SECONDS / seconds[name]), _TIMED_CALLS) * orders["repeats"]):
            fresh = [session.argument(each) for each in given]
            seconds[name] = min(seconds[name], session.call(name, given, fresh)[1])
    Path(folder, "calls.json").write_text(json.dumps({"calls": calls, "seconds": seconds}), "utf-8")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        sys.exit(str(error) or repr(error))
