"""Attributes that describe devices, what their code is compiled for, and how it is called."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrepro_opt.dialects.hal.affinity import FLAT_SYMBOL
from pyrepro_opt.dialects.hal.enums import DESCRIPTOR_FLAGS, DESCRIPTOR_TYPE, LAYOUT_FLAGS
from pyrepro_opt.dialects.hal.types import DEVICE
from pyrepro_opt.ir.attributes import Attribute, DictionaryAttr, Speller
from pyrepro_opt.ir.constants import IntegerAttr
from pyrepro_opt.ir.declared import DeclaredAttr, Spelled, Stripped
from pyrepro_opt.ir.draft import Draft
from pyrepro_opt.ir.fields import OptionalProperty, Property
from pyrepro_opt.ir.kinds import ATTRIBUTE, DICTIONARY, STRING, ArrayOf, Attr, Int
from pyrepro_opt.text.directive import Directive

if TYPE_CHECKING:
    from pyrepro_opt.text.printer import Printer

_NO_SETTINGS = DictionaryAttr(())


def _alias_part(text: str) -> str:
    return "".join([char if char.isascii() and char.isalnum() else "_" for char in text.lower()])


class ExecutableTarget(DeclaredAttr, name="#hal.executable.target"):
    """The back end that compiles an executable, and the format that comes of it."""

    backend = Property(STRING)
    format = Property(STRING)
    configuration = Property(DICTIONARY, default=_NO_SETTINGS)

    syntax = "`<` $backend `,` $format (`,` $configuration^)? `>`"

    def alias(self) -> str:
        return f"executable_target_{_alias_part(self.format)}"


class ExecutableObject(DeclaredAttr, name="#hal.executable.object"):
    """An object file to link in, by path or with its bytes."""

    path = Property(STRING)
    data = OptionalProperty(ATTRIBUTE)

    syntax = "`<` `{` struct($path, $data) `}` `>`"


TARGETS = ArrayOf(Attr(ExecutableTarget))
OBJECTS = ArrayOf(Attr(ExecutableObject))


class _ObjectsByTarget(Directive, name="hal.objects-by-target"):
    grammar = "(ATTRIBUTE `=` ATTRIBUTE),*"

    def read(self, draft: Draft, listed: list[tuple[Attribute, Attribute]]) -> None:
        for column, field in enumerate(self.fields):
            draft.properties[field.key] = ArrayOf(ATTRIBUTE).encode(
                tuple([pair[column] for pair in listed])
            )

    def show(self, op: ExecutableObjects, out: Printer) -> str:
        pairs = zip(op.targets, op.target_objects, strict=True)
        return ", ".join([f"{out.show(key)} = {OBJECTS.show(some, out)}" for key, some in pairs])


class ExecutableObjects(DeclaredAttr, name="#hal.executable.objects"):
    """The object files for each of several targets."""

    targets = Property(TARGETS)
    target_objects = Property(ArrayOf(OBJECTS))

    syntax = "`<` `{` hal.objects-by-target($targets, $target_objects) `}` `>`"


class DeviceChoice(DeclaredAttr):
    """The initial value of a global that holds a device."""


class DeviceTarget(DeviceChoice, name="#hal.device.target"):
    """The first device of a kind that can load one of these formats."""

    device_id = Property(STRING)
    configuration = Property(DICTIONARY, default=_NO_SETTINGS)
    executable_targets = Property(ArrayOf(Attr(ExecutableTarget), brackets=False), default=())

    syntax = "`<` $device_id (`,` $configuration^)? (`,` ` ` `[` $executable_targets^ `]`)? `>`"
    default_type = DEVICE

    @property
    def ordinal(self) -> int | None:
        """Which of the matching devices it is, if not the first."""
        ordinal = self.configuration.get("ordinal")
        return ordinal.value if isinstance(ordinal, IntegerAttr) else None

    def alias(self) -> str:
        suffix = "" if self.ordinal is None else f"_{self.ordinal}_"
        return f"device_target_{_alias_part(self.device_id)}{suffix}"


class DeviceAlias(DeviceChoice, name="#hal.device.alias"):
    """A device target that the compiler fills in from its name."""

    device_id = Property(STRING)
    ordinal = OptionalProperty(Int())
    configuration = OptionalProperty(DICTIONARY)

    syntax = "`<` $device_id (`[` $ordinal^ `]`)? (`,` $configuration^)? `>`"
    default_type = DEVICE


class DeviceOrdinal(DeviceChoice, name="#hal.device.ordinal"):
    """A device by its place among those of the runtime."""

    ordinal = Property(Int())

    syntax = "`<` $ordinal `>`"


class DeviceFallback(DeviceChoice, name="#hal.device.fallback"):
    """The device of another global."""

    device = Property(FLAT_SYMBOL)

    syntax = "`<` $device `>`"


class DeviceSelect(DeviceChoice, name="#hal.device.select"):
    """The first of several devices that is there."""

    devices = Property(ArrayOf(Attr(DeviceChoice, "a device"), brackets=False))

    syntax = "`<` `[` $devices `]` `>`"


class PipelineBinding(DeclaredAttr, name="#hal.pipeline.binding"):
    """One buffer that a dispatch is given."""

    descriptor_type = Property(Spelled(DESCRIPTOR_TYPE))
    flags = Property(DESCRIPTOR_FLAGS, default=0)

    syntax = "`<` $descriptor_type (`,` $flags^)? `>`"

    @property
    def is_read_only(self) -> bool:
        return self.is_uniform or bool(self.flags & DESCRIPTOR_FLAGS.of("ReadOnly"))

    @property
    def is_uniform(self) -> bool:
        return self.descriptor_type == "uniform_buffer"


class _NamedBinding(Stripped[PipelineBinding]):
    """It is printed with its name, and read with or without."""

    def show(self, value: PipelineBinding, out: Speller) -> str:
        return out.show(value)


class PipelineLayout(DeclaredAttr, name="#hal.pipeline.layout"):
    """How many constants, and which buffers, an export takes."""

    constants = Property(Int(), default=0)
    bindings = Property(ArrayOf(_NamedBinding(PipelineBinding)))
    flags = OptionalProperty(LAYOUT_FLAGS)

    syntax = (
        "`<` (`constants` `=` $constants^ `,` ` `)? `bindings` `=` $bindings"
        " (`,` `flags` `=` $flags^)? `>`"
    )

    def alias(self) -> str:
        return "pipeline_layout"


def is_for_cpu(choice: Attribute | None) -> bool:
    """Whether all code for whichever device it picks is known to be for a CPU."""
    if isinstance(choice, DeviceSelect):
        return all(map(is_for_cpu, choice.devices))
    if isinstance(choice, DeviceTarget) and choice.executable_targets:
        return all(each.backend in ("llvm-cpu", "vmvx") for each in choice.executable_targets)
    return False
