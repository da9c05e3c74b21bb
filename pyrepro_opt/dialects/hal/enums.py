"""HAL's enums and sets of flags."""

from __future__ import annotations

from collections.abc import Mapping

from pyrepro_opt.ir.attributes import Attribute, Speller
from pyrepro_opt.ir.declared import Wrapped
from pyrepro_opt.ir.diagnostics import nearest
from pyrepro_opt.ir.kinds import BitEnum, Enum
from pyrepro_opt.ir.types import I32, I64, IntegerType


class Flags(BitEnum):
    """One bit is written bare. Anything else is a string of every name that it covers."""

    def __init__(self, noun: str, bits: Mapping[str, int], type: IntegerType = I32) -> None:
        super().__init__({"None": 0, **bits}, type=type)
        self.noun = noun
        self.grammar = "(WORD | STRING)"

    def accepts(self, attribute: Attribute) -> bool:
        return super().accepts(attribute) and not self.decode(attribute) & ~self.of(*self.bits)

    def read(self, captured: str) -> int:  # type: ignore[override]
        words = [word.strip() for word in captured.split("|")]
        for word in words:
            if word not in self.bits:
                from pyrepro_opt.text.misnomers import advice

                hint = advice(self.noun, word) or nearest(word, self.bits)
                raise ValueError(f"has no {self.noun} '{word}'{hint}")
        return self.of(*words)

    def names(self, value: int) -> list[str]:
        covered = [word for word, bits in self.bits.items() if bits and value & bits == bits]
        return covered or ["None"]

    def show(self, value: int, out: Speller) -> str:
        text = "|".join(self.names(value))
        return text if value.bit_count() == 1 else f'"{text}"'


class _Lifetime(Enum):
    def __init__(self) -> None:
        super().__init__("* external staging transient variable constant")
        self.grammar = "(WORD | STRING)"

    def show(self, value: str, out: Speller) -> str:
        return '"*"' if value == "*" else value


def _each_a_bit(words: str) -> dict[str, int]:
    return {word: 1 << place for place, word in enumerate(words.split())}


MEMORY_TYPE = Flags(
    "memory type",
    {
        **_each_a_bit("Optimal HostVisible HostCoherent HostCached"),
        "HostLocal": 0x46,
        "DeviceVisible": 0x10,
        "DeviceLocal": 0x30,
    },
)
BUFFER_USAGE = Flags(
    "buffer usage",
    {
        "TransferSource": 0x1,
        "TransferTarget": 0x2,
        "Transfer": 0x3,
        "DispatchIndirectParameters": 0x100,
        "DispatchUniformRead": 0x200,
        "DispatchStorageRead": 0x400,
        "DispatchStorageWrite": 0x800,
        "DispatchStorage": 0xC00,
        "DispatchImageRead": 0x1000,
        "DispatchImageWrite": 0x2000,
        "DispatchImage": 0x3000,
        "SharingExport": 0x1_0000,
        "SharingReplicate": 0x2_0000,
        "SharingConcurrent": 0x4_0000,
        "SharingImmutable": 0x8_0000,
        "MappingScoped": 0x100_0000,
        "MappingPersistent": 0x200_0000,
        "MappingOptional": 0x400_0000,
        "MappingAccessRandom": 0x800_0000,
        "MappingAccessSequentialWrite": 0x1000_0000,
        "Mapping": 0x900_0000,
    },
)
MEMORY_ACCESS = Flags("memory access", _each_a_bit("Read Write Discard MayAlias Unaligned Any"))
EXECUTION_STAGE = Flags(
    "execution stage",
    _each_a_bit("CommandIssue CommandProcess Dispatch Transfer CommandRetire Host"),
)
COMMAND_BUFFER_MODE = Flags("mode", {"OneShot": 0x1, "AllowInlineExecution": 0x10})
COMMAND_CATEGORY = Flags("command category", _each_a_bit("Transfer Dispatch"))
DESCRIPTOR_FLAGS = Flags("flag", _each_a_bit("ReadOnly Indirect"))
LAYOUT_FLAGS = Enum("None Indirect")
ALLOCA_FLAGS = Flags("flag", {"IndeterminateLifetime": 1}, I64)
DEALLOCA_FLAGS = Flags("flag", {"PreferOrigin": 1}, I64)
RESERVED_FLAGS = Flags("flag", {"Reserved": 1}, I64)
"""The flags of every op that has none with a meaning yet."""

LIFETIME = _Lifetime()
DESCRIPTOR_TYPE = Wrapped("#hal.descriptor_type", Enum({"uniform_buffer": 6, "storage_buffer": 7}))
ABI_CONVENTION = Wrapped("#hal.abi.convention", Enum("synchronous coarse_fences"))
COLLECTIVE_KIND = Enum(
    "all_gather all_reduce all_to_all broadcast reduce reduce_scatter send recv send_recv"
)
REDUCTION = Enum("none sum product minimum maximum average")
COLLECTIVE_ELEMENT = Enum(
    "si8 ui8 si16 ui16 si32 ui32 si64 ui64 f16 f32 f64 bf16 f8E5M2 f8E4M3FN f8E5M2FNUZ f8E4M3FNUZ"
)
