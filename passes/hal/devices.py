"""A module's devices, and what their code is compiled for."""

from __future__ import annotations

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.analysis.stream.affinities import declared_affinity
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hal.affinity import Affinity, DeviceAffinity
from pyrepro_opt.dialects.hal.targets import (
    DeviceFallback,
    DeviceSelect,
    DeviceTarget,
    ExecutableTarget,
)
from pyrepro_opt.dialects.hal.types import DEVICE
from pyrepro_opt.dialects.util.globals import Global, GlobalLoad
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.passes.hal.base import members


class Devices:
    def __init__(self, module: Module) -> None:
        held = [each for each in members(module, Global) if each.global_type is DEVICE]
        self.globals = {each.sym_name: each for each in held}

    def affinity_of(self, op: Op, stated: Attribute | None = None) -> Affinity | None:
        """An op that names no device runs on the only one, if there is just one."""
        affinity = stated or declared_affinity(op)
        if affinity is None:
            only = next(iter(self.globals)) if len(self.globals) == 1 else None
            return DeviceAffinity.of(device_name=only) if only else None
        if not isinstance(affinity, Affinity):
            raise op.error(f"is placed on {affinity}, which is not a device affinity")
        for name in affinity.devices:
            if name not in self.globals:
                raise op.error(f"is placed on @{name}, which is not a global of type {DEVICE}")
        return affinity

    def targets(self, affinity: Affinity | None = None) -> list[ExecutableTarget]:
        """What work with this affinity may have to run as. With none, that of all devices."""
        names = affinity.devices if affinity else self.globals
        choices = closure([self.globals[name].initial_value for name in names], self._alternatives)
        kinds = [each for each in choices if isinstance(each, DeviceTarget)]
        return list(dict.fromkeys([target for kind in kinds for target in kind.executable_targets]))

    def _alternatives(self, choice: Attribute | None) -> tuple[Attribute | None, ...]:
        if isinstance(choice, DeviceFallback) and choice.device in self.globals:
            return (self.globals[choice.device].initial_value,)
        return choice.devices if isinstance(choice, DeviceSelect) else ()


def fixed_global(value: Value) -> Global | None:
    """The immutable global that it is loaded from."""
    variable = value.op.target() if isinstance(value.op, GlobalLoad) else None
    return variable if variable and not variable.is_mutable else None


def is_fixed(value: Value) -> bool:
    """Whether it is the same in every call, once the module is initialized."""
    return value.constant is not None or fixed_global(value) is not None
