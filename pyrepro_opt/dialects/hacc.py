"""Attributes that say what runs on the host and on the device, and on which chip."""

from __future__ import annotations

from types import new_class

from pyrepro_opt.ir.declared import DeclaredAttr, Wrapped
from pyrepro_opt.ir.fields import Property
from pyrepro_opt.ir.kinds import ATTRIBUTE, STRING, SYMBOL, ArrayOf, Enum, Int
from pyrepro_opt.ir.op import Op
from pyrepro_opt.ir.types import IntegerType

_HOST_HELPERS = """
    tiling_function infer_output_shape_function infer_workspace_shape_function
    infer_sync_block_lock_num_function infer_sync_block_lock_init_function
    get_tiling_struct_size_function infer_task_type_function infer_vf_mode_function
"""

FUNCTION_KIND = Wrapped("#hacc.function_kind", Enum("HOST DEVICE"))
HOST_FUNC_TYPE = Wrapped("#hacc.host_func_type", Enum(f"host_entry {_HOST_HELPERS}"))
ARG_TYPE = Wrapped(
    "#hacc.arg_type",
    Enum(
        "ffts_base_address input output input_and_output workspace sync_block_lock tiling_key"
        " tiling_data tiling_struct mesh_arg sanitizer_addr gm_addr sub_workspace"
    ),
)
TARGET = Wrapped("#hacc.target", STRING)
HIVMC_VERSION = Wrapped("#hacc.hivmc_version", STRING)
INPUT_IDX = Wrapped("#hacc.input_idx", Int(IntegerType(32, "u")))
OUTPUT_IDX = Wrapped("#hacc.output_idx", Int(IntegerType(32, "u")))


class TargetDeviceSpec(DeclaredAttr, name="#hacc.target_device_spec"):
    """A chip's core counts and memory sizes, as `#dlti.dl_entry` attributes."""

    entries = Property(ArrayOf(ATTRIBUTE, brackets=False))

    syntax = "`<` $entries `>`"


def declare_markers(dialect: str, names: str) -> None:
    """Declares attributes that hold nothing."""
    for name in names.split():
        new_class(name, (DeclaredAttr,), {"name": f"#{dialect}.{name}"})


for _name in ("rename_func", *_HOST_HELPERS.split()):
    Wrapped(f"#hacc.{_name}", SYMBOL)

declare_markers(
    "hacc",
    "block_dim cached_io dummy_func export_as_dag external_function_path hivmc_compatible_print"
    " no_io_alias noinline simt_module",
)


def is_entry(function: Op) -> bool:
    """Whether the host launches it, so that it must end with every pipe drained."""
    return "hacc.entry" in function.attributes and not is_backup(function)


def is_backup(function: Op) -> bool:
    """Whether it is the copy of a kernel that the 950's compiler keeps for one later pass."""
    return "hivm.backup_function" in function.attributes


def is_output(function: Op, argument: int) -> bool:
    """Whether the caller passes that argument for the function to write."""
    marks = getattr(function, "arg_attrs", None)
    role = marks[argument].get("hacc.arg_type") if marks else None
    return role in (ARG_TYPE.encode("output"), ARG_TYPE.encode("input_and_output"))


def runs_on_host(function: Op) -> bool:
    return function.attributes.get("hacc.function_kind") is FUNCTION_KIND.encode("HOST")


def is_host_helper(function: Op) -> bool:
    """Whether it only tells the host about a kernel, such as how much workspace that needs."""
    role = function.attributes.get("hacc.host_func_type")
    return runs_on_host(function) and role is not HOST_FUNC_TYPE.encode("host_entry")
