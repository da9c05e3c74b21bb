"""A whole file of IR."""

from __future__ import annotations

from pyrepro_opt.ir.caches import empty_caches_after
from pyrepro_opt.ir.op import Op

Resources = dict[str, dict[str, dict[str, str | bool]]]


class Document:
    """The top op, and what the text held around it."""

    def __init__(self, root: Op, older: bool = False, resources: Resources | None = None) -> None:
        empty_caches_after(root)
        self.root = root
        self.older = older
        """Whether it prints for the older of the two versions of MLIR."""
        self.resources = resources or {}
        """The `{-# … #-}` section by section, owner and key, as written. Blobs of
        `dense_resource` constants are not here: their attributes hold them."""
