"""The stages that a command goes through, and which of them a barrier orders.

The masks mean what they do in Vulkan, to which IREE hands them. A source stage stands for the
stages before it too, and a target stage for those after it. So `CommandRetire` as a source is all
earlier work, and `CommandIssue` as a target all later work; the other way round they are none.
"""

from __future__ import annotations

from pyrepro_opt.dialects.hal.enums import EXECUTION_STAGE
from pyrepro_opt.ir.tuples import NamedTuple

_NAMES = "CommandIssue CommandProcess Dispatch Transfer CommandRetire Host"
STAGES = tuple(map(EXECUTION_STAGE.of, _NAMES.split()))
_ISSUE, COMMAND_PROCESS, DISPATCH, TRANSFER, _RETIRE, _HOST = STAGES
_PIPELINES = (_ISSUE, COMMAND_PROCESS, DISPATCH, _RETIRE), (_ISSUE, TRANSFER, _RETIRE), (_HOST,)
_WORKING = frozenset((COMMAND_PROCESS, DISPATCH, TRANSFER))


class StageOrder(NamedTuple):
    """Later work at the target stages follows earlier work at the source stages."""

    sources: frozenset[int]
    targets: frozenset[int]

    @staticmethod
    def of(source_mask: int, target_mask: int) -> StageOrder:
        sources, targets = set[int](), set[int]()
        for stages in _PIPELINES:
            for place, stage in enumerate(stages):
                sources.update(stages[: place + 1] if stage & source_mask else ())
                targets.update(stages[place:] if stage & target_mask else ())
        return StageOrder(frozenset(sources), frozenset(targets))

    @property
    def is_total(self) -> bool:
        """Whether every later command follows every earlier one."""
        return self.sources >= _WORKING and self.targets >= _WORKING
