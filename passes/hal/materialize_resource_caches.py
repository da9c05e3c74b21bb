from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from pyrepro_opt.analysis.closure import closure
from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hal.affinity import ANY_QUEUE
from pyrepro_opt.dialects.hal.commands import CommandBufferCreate, CommandBufferDevice
from pyrepro_opt.dialects.hal.executables import (
    ConstantBlock,
    Executable,
    ExecutableCreate,
    ExecutableLookup,
    Variant,
)
from pyrepro_opt.dialects.hal.types import EXECUTABLE
from pyrepro_opt.dialects.util.functions import Initializer
from pyrepro_opt.dialects.util.globals import Global, GlobalStore
from pyrepro_opt.dialects.util.values import CmpEq
from pyrepro_opt.ir.attributes import SymbolRef
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.interfaces import Call, Function, is_public
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.symbols import lookup
from pyrepro_opt.ir.types import I64
from pyrepro_opt.passes.hal import host_code
from pyrepro_opt.passes.hal.base import ProgramPass, host_ops, members, symbol_of
from pyrepro_opt.passes.hal.devices import Devices, fixed_global

_UNAVAILABLE = 14


class MaterializeResourceCaches(ProgramPass, name="iree-hal-materialize-resource-caches"):
    """Loads each executable once on each device that looks it up, and keeps it in a global.

    The initializer follows the device's own, and takes the first variant that the device can use.
    """

    def run_on(self, module: Module) -> None:
        caches = _Caches(module)
        for op in host_ops(module, ExecutableLookup):
            here = Builder.before(op)
            first, *others = caches.devices_of(op)
            loaded = host_code.load(here, caches.cache(first, op), is_final=True)
            for device in others:
                is_it = here.create(CmpEq, lhs=op.device, rhs=host_code.load(here, device)).result
                other = host_code.load(here, caches.cache(device, op), is_final=True)
                loaded = host_code.select(here, is_it, other, loaded)
            op.replace_with([loaded])


class _Caches:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._devices = [each for each in Devices(module).globals.values() if not each.is_mutable]
        self._calls: dict[Op | None, list[Call]] = defaultdict(list)
        for call in host_ops(module, Call):
            self._calls[call.target()].append(call)
        self._found: dict[Value, list[Global]] = {}
        self._caches: dict[tuple[Global, str], Global] = {}
        self._initializers: dict[Global, tuple[Builder, Builder, Value]] = {}

    def devices_of(self, op: ExecutableLookup) -> list[Global]:
        """The globals that its device may come from."""
        if op.device not in self._found:
            origins = [
                each for each in closure([op.device], self._sources) if not self._sources(each)
            ]
            known = [fixed_global(each) for each in origins]
            traced = list(dict.fromkeys(filter(None, known))) if all(known) else []
            self._found[op.device] = traced or self._devices
        if not self._found[op.device]:
            raise op.error("cannot be cached: the module has no immutable global with a device")
        return self._found[op.device]

    def _sources(self, value: Value) -> Sequence[Value]:
        if isinstance(value.op, CommandBufferDevice | CommandBufferCreate):
            return value.op.operands[:1]
        function = value.block.parent
        if value.op or not isinstance(function, Function) or is_public(function):
            return ()
        calls = self._calls[function] if value.block is function.regions[0].entry else ()
        return [call.call_arguments[value.index] for call in calls]

    def cache(self, device: Global, op: ExecutableLookup) -> Global:
        key = device, op.executable
        if key not in self._caches:
            executable = lookup(op, SymbolRef((op.executable,)))
            if not isinstance(executable, Executable) or not members(executable, Variant):
                raise op.error(f"names @{op.executable}, which is not an executable with variants")
            beside, inside, loaded = self._initializer(device)
            name = f"__{device.sym_name}_executable_{op.executable}"
            self._caches[key] = host_code.new_global(beside, name, EXECUTABLE)
            host_code.store(inside, self._caches[key], _load(executable, device, loaded, inside))
        return self._caches[key]

    def _initializer(self, device: Global) -> tuple[Builder, Builder, Value]:
        """Builders before it and in it, and the device as it is loaded there."""
        if device not in self._initializers:
            stores = [
                each
                for each in members(self._module, Initializer)
                if any(store.target() is device for store in each.walk(GlobalStore))
            ]
            inside = host_code.new_initializer(Builder.after(stores[-1] if stores else device))
            assert inside.block.parent is not None
            beside = Builder.before(inside.block.parent)
            self._initializers[device] = beside, inside, host_code.load(inside, device)
        return self._initializers[device]


def _load(executable: Executable, variable: Global, device: Value, at: Builder) -> Value:
    variants = members(executable, Variant)

    def give_up(at: Builder) -> Sequence[Value]:
        formats = ", ".join([each.target.format for each in variants])
        what = f"the device `{variable.sym_name}` cannot load `{executable.sym_name}`"
        host_code.fail(at, _UNAVAILABLE, f"{what}, whose formats are: {formats}")
        return [host_code.null(at, EXECUTABLE)]

    create = partial(_create, executable, device)
    return host_code.for_first_variant(at, device, variants, create, give_up)[0]


def _create(
    executable: Executable, device: Value, variant: Variant, at: Builder
) -> Sequence[Value]:
    blocks = members(variant, ConstantBlock)
    return at.create(
        ExecutableCreate,
        device=device,
        queue_affinity=at.constant(IntegerAttr(ANY_QUEUE, I64)),
        executable_target=symbol_of(executable, variant),
        constants=[v for each in blocks for v in host_code.evaluate(at, each, each.body, [device])],
    ).results
