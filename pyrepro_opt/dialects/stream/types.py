"""Resources, timepoints and the other handles, and what an operand may be."""

from __future__ import annotations

from functools import cache

from pyrepro_opt.dialects.util.globals import Storable
from pyrepro_opt.dialects.util.shapes import SizeAware
from pyrepro_opt.ir.attributes import Type
from pyrepro_opt.ir.constraints import Where, instance, one_of
from pyrepro_opt.ir.declared import DeclaredType
from pyrepro_opt.ir.fields import Property
from pyrepro_opt.ir.graph import Value
from pyrepro_opt.ir.kinds import Keyword
from pyrepro_opt.ir.types import (
    I8,
    I16,
    I32,
    I64,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    ShapedType,
    UnrankedType,
    VectorType,
)

UNKNOWN = "*"
LIFETIMES = (UNKNOWN, "external", "staging", "transient", "variable", "constant")


class ResourceType(SizeAware, Storable, name="!stream.resource"):
    """Bytes on a device. The lifetime says who owns them and for how long; `*` is undecided."""

    lifetime = Property(Keyword(*LIFETIMES))

    syntax = "`<` $lifetime `>`"

    @property
    def is_mutable(self) -> bool:
        return True

    def can_store(self, accessed: Type) -> bool:
        return isinstance(accessed, ResourceType | ShapedType | UnrankedType)


class TimepointType(DeclaredType, name="!stream.timepoint"):
    """A moment at which some work is complete."""


class BindingType(DeclaredType, name="!stream.binding"):
    """A range of a resource, as an executable sees it."""


class ChannelType(DeclaredType, name="!stream.channel"):
    """A participant's handle to a group that runs collectives."""


class FileType(DeclaredType, name="!stream.file"):
    """A file that a device can read or write."""


class TestFenceType(DeclaredType, name="!stream.test.fence"):
    """Stands for a fence in tests of passes."""


TIMEPOINT, BINDING, CHANNEL = TimepointType.of(), BindingType.of(), ChannelType.of()
FILE, TEST_FENCE = FileType.of(), TestFenceType.of()


@cache
def resource_type(lifetime: str = UNKNOWN) -> ResourceType:
    return ResourceType.of(lifetime=lifetime)


def is_resource(value: Value) -> bool:
    return isinstance(value.type, ResourceType)


def lifetime_of(value: Value) -> str | None:
    """None if it is not a resource."""
    return value.type.lifetime if isinstance(value.type, ResourceType) else None


def _living(description: str, *lifetimes: str) -> Where:
    return Where(
        description, lambda type: isinstance(type, ResourceType) and type.lifetime in lifetimes
    )


def _is_buffer(type: Type) -> bool:
    return getattr(type, "name", None) == "!util.buffer"


RESOURCE = instance("a resource", ResourceType)
STAGING = _living("a staging resource", "staging")
ON_DEVICE = _living("a resource that is not staging", *[x for x in LIFETIMES if x != "staging"])
PERSISTENT = _living("a constant or variable resource", "constant", "variable")
PRIMITIVE = instance("a number", IndexType, IntegerType, FloatType, ComplexType)
LOADABLE = one_of(PRIMITIVE, instance("a vector", VectorType))
NATIVE_PATTERN = one_of(I8, I16, I32)
FILL_PATTERN = one_of(I8, I16, I32, I64)
HOST_BUFFER = Where("a !util.buffer", _is_buffer)
