from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pyrepro_opt.dialects.arith.comparisons import CmpI
from pyrepro_opt.dialects.arith.integers import AddI, OrI
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hal import targets
from pyrepro_opt.dialects.hal.devices import DevicesCount, DevicesGet
from pyrepro_opt.dialects.hal.types import DEVICE
from pyrepro_opt.dialects.scf.base import Yield
from pyrepro_opt.dialects.scf.loops import Condition, While
from pyrepro_opt.dialects.util.globals import Global
from pyrepro_opt.ir.attributes import Attribute
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.types import I1, INDEX
from pyrepro_opt.passes.hal import host_code
from pyrepro_opt.passes.hal.base import ProgramPass
from pyrepro_opt.passes.hal.devices import Devices

_INCOMPATIBLE = 18
_ID_PATTERNS = {"local": "local*"}
"""The runtime has several drivers for these, such as `local-sync` and `local-task`."""


class InitializeDevices(ProgramPass, name="iree-hal-initialize-devices"):
    """Turns the description in each device's global into an initializer that finds the device.

    The module then fails to load if the runtime has no such device.
    """

    fixed_options = (("target-registry", "global"),)

    def run_on(self, module: Module) -> None:
        devices = Devices(module)
        for name, variable in devices.globals.items():
            if isinstance(choice := variable.initial_value, targets.DeviceChoice):
                at = host_code.new_initializer(Builder.after(variable))
                device = _find(choice, variable, devices, at)
                message = f"HAL device `{name}` not found or unavailable: {choice}"
                give_up = partial(host_code.fail, status=_INCOMPATIBLE, message=message)
                host_code.branch(at, host_code.is_null(at, device), give_up)
                host_code.store(at, variable, device)
                variable.initial_value = None


def _find(choice: Attribute, variable: Global, devices: Devices, at: Builder) -> Value:
    """The device, or null."""
    match choice:
        case targets.DeviceTarget():
            return _search(choice, at)
        case targets.DeviceOrdinal():
            return at.create(DevicesGet, index=at.index(choice.ordinal)).result
        case targets.DeviceFallback():
            other = devices.globals.get(choice.device)
            if other is None or not other.is_before(variable):
                raise variable.error(f"falls back to @{choice.device}, which is no earlier device")
            return host_code.load(at, other)
        case targets.DeviceSelect():
            return _first_found(choice.devices, variable, devices, at)[0]
    raise variable.error(
        f"holds {choice}, which IREE's iree-hal-resolve-device-aliases must fill in"
    )


def _first_found(
    choices: Sequence[Attribute], variable: Global, devices: Devices, at: Builder
) -> Sequence[Value]:
    device = _find(choices[0], variable, devices, at) if choices else host_code.null(at, DEVICE)
    if len(choices) < 2:
        return [device]
    next_one = partial(_first_found, choices[1:], variable, devices)
    return host_code.branch(at, host_code.is_null(at, device), next_one, lambda _: [device])


def _search(target: targets.DeviceTarget, at: Builder) -> Value:
    """A loop over the runtime's devices, which counts those that match up to the ordinal."""
    total, types = at.create(DevicesCount).result, (INDEX, INDEX, DEVICE)
    test, step = (Builder(Block(types, at.location), None, at.location) for _ in range(2))

    place, _, found = test.block.arguments
    has_more = test.create(CmpI, predicate="slt", lhs=place, rhs=total).result
    goes_on = host_code.both(test, host_code.is_null(test, found), has_more)
    test.create(Condition, condition=goes_on, values=test.block.arguments)

    place, seen, found = step.block.arguments
    device = step.create(DevicesGet, index=place).result
    matches = _matches(target, device, step)
    is_turn = step.create(CmpI, predicate="eq", lhs=seen, rhs=step.index(target.ordinal or 0))
    is_it = host_code.both(step, matches, is_turn.result)
    counted = host_code.select(step, matches, _next(seen, step), seen)
    chosen = host_code.select(step, is_it, device, found)
    step.create(Yield, values=[_next(place, step), counted, chosen])

    inits = [at.index(0), at.index(0), host_code.null(at, DEVICE)]
    regions = {"before": Region([test.block]), "after": Region([step.block])}
    return at.create(While, inits=inits, outputs=types, **regions).outputs[-1]


def _next(index: Value, at: Builder) -> Value:
    return at.create(AddI, lhs=index, rhs=at.index(1), result=INDEX).result


def _matches(target: targets.DeviceTarget, device: Value, at: Builder) -> Value:
    pattern = _ID_PATTERNS.get(target.device_id, target.device_id)
    is_of_kind = host_code.query(at, device, "hal.device.id", pattern)
    formats = dict.fromkeys([each.format for each in target.executable_targets])
    if not formats:
        return is_of_kind
    loads_any, *others = [host_code.can_load(at, device, format) for format in formats]
    for other in others:
        loads_any = at.create(OrI, lhs=loads_any, rhs=other, result=I1).result
    return host_code.both(at, is_of_kind, loads_any)
