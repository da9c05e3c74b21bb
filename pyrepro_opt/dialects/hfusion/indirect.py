"""The loads and stores at offsets of `hivm`, as the Triton adapter writes them."""

from __future__ import annotations

from pyrepro_opt.dialects.hfusion.elementwise import enum
from pyrepro_opt.dialects.hivm import indirect
from pyrepro_opt.ir.fields import OptionalProperty
from pyrepro_opt.ir.op import Op


class _Cached(Op):
    cache = OptionalProperty(enum("cache_modifier", "none ca cg wb cs wt cv"))
    evict = OptionalProperty(enum("eviction_policy", "EvictNormal EvictFirst EvictLast"))


class GatherLoad(indirect.GathersElements, _Cached, name="hfusion.gather_load"):
    """Becomes `hivm.hir.gather_load`."""


class ScatterStore(indirect.ScattersElements, _Cached, name="hfusion.scatter_store"):
    """Becomes `hivm.hir.scatter_store`."""


class IndirectLoad(indirect.LoadsIndirectly, name="hfusion.indirect_load"):
    """Becomes `hivm.hir.indirect_load`."""

    has_even_operands = True

    def verify(self) -> None:
        super().verify()
        if not self.other:
            raise self.error("needs a mask and an 'other'")


class IndirectStore(indirect.StoresIndirectly, name="hfusion.indirect_store"):
    """Becomes `hivm.hir.indirect_store`."""


class StrideLoad(indirect.LoadsStrided, name="hfusion.stride_load"):
    """Becomes `hivm.hir.stride_load`."""


class StrideStore(indirect.StoresStrided, name="hfusion.stride_store"):
    """Becomes `hivm.hir.stride_store`."""


class EmbeddingGather(indirect.GathersRows, name="hfusion.embedding_gather"):
    """Becomes `hivm.hir.embedding_gather`."""


class GatherT(indirect.GathersAlongAxis, name="hfusion.gatherT"):
    """Becomes `hivm.hir.gatherT`."""


class ScatterT(indirect.ScattersAlongAxis, name="hfusion.scatterT"):
    """Becomes `hivm.hir.scatterT`."""


class IndexPut(indirect.PutsSlices, name="hfusion.index_put"):
    """Becomes `hivm.hir.index_put`."""
