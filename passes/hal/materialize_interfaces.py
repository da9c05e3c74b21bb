from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from pyrepro_opt.dialects.builtin import Module
from pyrepro_opt.dialects.hal import executables as hal
from pyrepro_opt.dialects.hal import interface
from pyrepro_opt.dialects.hal.devices import HalReturn
from pyrepro_opt.dialects.hal.enums import DESCRIPTOR_FLAGS
from pyrepro_opt.dialects.hal.targets import ExecutableTarget, PipelineBinding, PipelineLayout
from pyrepro_opt.dialects.hal.types import DEVICE
from pyrepro_opt.dialects.stream import executable as stream
from pyrepro_opt.dialects.stream.cmd import CmdDispatch
from pyrepro_opt.dialects.stream.regions import CmdExecute
from pyrepro_opt.dialects.stream.types import BINDING
from pyrepro_opt.ir.attributes import ArrayAttr, StringAttr, SymbolRef
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.graph import Block, Region, Value
from pyrepro_opt.ir.interfaces import Function, types_of
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.rewriter import Builder
from pyrepro_opt.ir.symbols import fresh_name
from pyrepro_opt.ir.types import I32, FunctionType
from pyrepro_opt.passes.hal.base import ProgramPass, host_ops, members, symbol_of
from pyrepro_opt.passes.hal.devices import Devices, fixed_global
from pyrepro_opt.passes.stream.dispatch_sites import stated_about

_READ_ONLY, _INDIRECT = DESCRIPTOR_FLAGS.of("ReadOnly"), DESCRIPTOR_FLAGS.of("Indirect")
_QUERIES: dict[type[Op], type[Op]] = {
    stream.WorkgroupId: interface.WorkgroupId,
    stream.WorkgroupCount: interface.WorkgroupCount,
    stream.WorkgroupSize: interface.WorkgroupSize,
}
Sites = dict[str, list[CmdDispatch]]
"""An executable's dispatches, by the name of their export."""


class MaterializeInterfaces(ProgramPass, name="iree-hal-materialize-interfaces"):
    """Makes each executable a `hal.executable`, with a variant for each target that may run it.

    An export gets a layout of its constants and bindings, and its function takes them from there.
    Every operand must be an i32, as `iree-stream-pack-dispatch-operands` leaves them.
    """

    def run_on(self, module: Module) -> None:
        devices = Devices(module)
        sites: dict[str, Sites] = defaultdict(lambda: defaultdict(list))
        needs: dict[CmdDispatch, list[ExecutableTarget]] = {}
        for dispatch in host_ops(module, stream.Dispatch):
            if not isinstance(dispatch, CmdDispatch):
                raise dispatch.error("is not a command yet: run reuse-allocations first")
            needs[dispatch] = devices.targets(devices.affinity_of(dispatch))
            for name in dispatch.entry_points:
                sites[name.path[0]][name.path[-1]].append(dispatch)
        variants: dict[str, list[hal.Variant]] = {}
        for old in module.body.entry.ops:
            if isinstance(old, stream.Executable | hal.Source):
                users = [each for some in sites[old.sym_name].values() for each in some]
                targets = list(dict.fromkeys([target for each in users for target in needs[each]]))
                if isinstance(old, stream.Executable):
                    _convert_contents(old, sites[old.sym_name])
                variants[old.sym_name] = _replace(old, targets or devices.targets())
        for dispatch, targets in needs.items():
            _name_variants(dispatch, variants, targets)


def _name_variants(
    dispatch: CmdDispatch, variants: dict[str, list[hal.Variant]], targets: list[ExecutableTarget]
) -> None:
    names = []
    for name in dispatch.entry_points:
        executable, export = name.path[0], name.path[-1]
        if executable not in variants:
            names.append(name)
        for variant in variants.get(executable, ()):
            if not targets or variant.target in targets:
                names.append(SymbolRef((executable, variant.sym_name, export)))
    dispatch.entry_points = tuple(names)


def _replace(
    old: stream.Executable | hal.Source, targets: Sequence[ExecutableTarget]
) -> list[hal.Variant]:
    if not targets:
        raise old.error("has no target: no device names one").note(
            old,
            "give iree-compile a target, such as --iree-hal-target-device=local, from the start",
        )
    inside = Builder(Block(), None, old.location)
    fields = {"sym_name": old.sym_name, "sym_visibility": old.sym_visibility}
    new = hal.Executable.build(old.location, old.attributes, body=Region([inside.block]), **fields)
    objects = {}
    if isinstance(old, hal.Source) and old.objects:
        objects = dict(zip(old.objects.targets, old.objects.target_objects, strict=True))
    contents = old.body.entry.ops[:-1]
    for target in targets:
        body = Block()
        for op in contents:
            body.append(op if target is targets[-1] else op.clone())
        body.append(hal.VariantEnd.build(old.location))
        files = [each for key, some in objects.items() if _covers(key, target) for each in some]
        inside.create(
            hal.Variant,
            sym_name=fresh_name(new, re.sub(r"\W", "_", target.format)),
            sym_visibility="public",
            target=target,
            objects=tuple(files) or None,
            body=Region([body]),
        )
    inside.create(hal.ExecutableEnd)
    new.move_before(old)
    old.erase()
    return members(new, hal.Variant)


def _covers(general: ExecutableTarget, target: ExecutableTarget) -> bool:
    settings = set(general.configuration.entries) <= set(target.configuration.entries)
    return settings and (general.backend, general.format) == (target.backend, target.format)


def _convert_contents(executable: stream.Executable, sites: Sites) -> None:
    # Those that nothing dispatches come last, so that pruning them leaves no gap in the ordinals.
    exports = members(executable, stream.ExecutableExport)
    exports.sort(key=lambda export: export.sym_name not in sites)
    functions = [_own_function(export) for export in exports]
    for ordinal, (old, function) in enumerate(zip(exports, functions, strict=True)):
        layout = _layout(old, function, sites.get(old.sym_name, []))
        if function:
            _take_from_interface(function, layout)
        new = hal.Export.build(
            old.location,
            old.attributes,
            sym_name=old.sym_name,
            sym_visibility="public",
            ordinal=ordinal,
            layout=layout,
            workgroup_count=_workgroup_count(old),
        )
        new.move_before(executable.module or executable.body.entry.terminator)
        old.erase()
    for query in executable.walk(stream.WorkgroupQuery):
        counterpart = Builder.before(query).create(_QUERIES[type(query)], dimension=query.dimension)
        query.replace_with(counterpart.results)


def _own_function(export: stream.ExecutableExport) -> Function | None:
    """HAL finds an export's function by the export's name."""
    function = export.function()
    if function is None or function.symbol_name == export.sym_name:
        return function
    assert function.block is not None and export.parent is not None
    if export.sym_name in function.block.symbols:
        raise export.error("has the name of another function than the one that it exports")
    exports = members(export.parent, stream.ExecutableExport)
    if sum(each.function_ref is export.function_ref for each in exports) > 1:
        function, shared = function.clone(), function
        function.move_after(shared)
    function.set_property("sym_name", StringAttr(export.sym_name))
    export.function_ref = symbol_of(export)
    return function


def _layout(export: Op, function: Function | None, sites: list[CmdDispatch]) -> PipelineLayout:
    types = function.signature.inputs if function else ()
    if sites and not function:
        types = types_of(sites[0].uniform_operands) + (BINDING,) * len(sites[0].resources)
    constants = [type for type in types if type is not BINDING]
    if unpacked := [type for type in constants if type is not I32]:
        raise (function or export).error(
            f"takes {unpacked[0]}, but HAL's constants are i32:"
            " run iree-stream-pack-dispatch-operands first"
        )
    flags = [_binding_flags(sites, place) for place in range(len(types) - len(constants))]
    return PipelineLayout.of(
        constants=len(constants),
        bindings=tuple(
            [PipelineBinding.of(descriptor_type="storage_buffer", flags=each) for each in flags]
        ),
        flags="Indirect" if any(each & _INDIRECT for each in flags) else None,
    )


def _binding_flags(sites: list[CmdDispatch], place: int) -> int:
    is_read_only = bool(sites) and all(each.resource_accesses[place] == "ro" for each in sites)
    is_indirect = any(_may_take_a_slot(each.resources[place]) for each in sites)
    return _READ_ONLY * is_read_only | _INDIRECT * is_indirect


def _may_take_a_slot(resource: Value) -> bool:
    execute = resource.block.parent
    if resource.op or not isinstance(execute, CmdExecute):
        return True
    return not (execute.once or fixed_global(execute.capture_of(resource).resource))


def _workgroup_count(export: stream.ExecutableExport) -> Region:
    region = export.workgroup_count.take()
    if region.blocks and types_of(region.entry.arguments[:1]) != (DEVICE,):
        workload = list(region.entry.arguments)
        region.entry.set_arguments([region.entry.add_argument(DEVICE, export.location), *workload])
    for block in region.blocks:
        if isinstance(end := block.terminator, stream.WorkgroupReturn):
            Builder.before(end).create(HalReturn, values=end.values)
            end.erase()
    return region


def _take_from_interface(function: Function, layout: PipelineLayout) -> None:
    if not function.is_external:
        _replace_arguments(Builder.before(function.regions[0].entry.ops[0]), layout)
    function.set_property("arg_attrs", None)
    function.set_property("function_type", FunctionType((), function.signature.outputs))


def _replace_arguments(top: Builder, layout: PipelineLayout) -> None:
    entry = top.block
    constants = bindings = 0
    for argument in entry.arguments:
        about = stated_about(argument)
        aligned, values = about.get("stream.alignment"), about.get("stream.values")
        alignment = aligned.value if isinstance(aligned, IntegerAttr) else None
        if argument.type is BINDING:
            _bind(argument, layout, bindings, alignment)
            bindings += 1
            continue
        loaded = top.create(
            interface.ConstantLoad,
            layout=layout,
            ordinal=constants,
            alignment=alignment,
            values=values.items if isinstance(values, ArrayAttr) else None,
            result=I32,
        )
        argument.replace_with(loaded.result)
        constants += 1
    entry.set_arguments(())


def _bind(binding: Value, layout: PipelineLayout, place: int, alignment: int | None) -> None:
    for old in list(binding.users):
        if not isinstance(old, stream.BindingSubspan):
            raise old.error("takes a binding, which in HAL only a subspan can")
        new = interface.BindingSubspan.build(
            old.location,
            old.attributes,
            layout=layout,
            binding=place,
            alignment=alignment,
            byte_offset=old.byte_offset,
            dynamic_dims=old.dynamic_dims,
            descriptor_flags=layout.bindings[place].flags or None,
            result=old.result,
        )
        new.move_before(old)
        old.replace_with(new.results)
