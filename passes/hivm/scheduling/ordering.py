"""List scheduling: of the tasks whose turn may come, the one that can start first goes next."""

from __future__ import annotations

from collections import defaultdict

from pyrepro_opt.dialects.hivm.machine import PIPE_S
from pyrepro_opt.passes.hivm.scheduling.tasks import Task


def best_order(tasks: list[Task]) -> list[Task]:
    """The list itself, unless another order ends sooner."""
    order = _list_schedule(tasks)
    return order if _makespan(order) < _makespan(tasks) else tasks


class _Pipes:
    """The time on each pipe, as tasks are handed to them with the sync that they will get."""

    def __init__(self) -> None:
        self._free: dict[str, int] = defaultdict(int)
        self.done: dict[str, int] = defaultdict(int)
        self._ends: dict[Task, int] = {}

    def start_of(self, task: Task) -> int:
        """The scalar pipe hands out all work, so nothing starts while it waits."""
        pipe = task.costs[0].pipe
        start = max([self._free[pipe], self._free[PIPE_S]])
        for earlier in task.awaits:
            is_running = self._ends[earlier] > self._free[pipe]
            needs_barrier = earlier.costs[-1].pipe == pipe and pipe not in task.in_order_pipes
            end = self.done[pipe] if is_running and needs_barrier else self._ends[earlier]
            start = max(start, end)
        return start

    def add(self, task: Task) -> None:
        time = self.start_of(task)
        for pipe, busy, latency in task.costs:
            self._free[pipe] = max(self._free[pipe], time) + busy
            time = self.done[pipe] = self._free[pipe] + latency
        self._ends[task] = time


def _makespan(tasks: list[Task]) -> int:
    pipes = _Pipes()
    for task in tasks:
        pipes.add(task)
    return max(pipes.done.values(), default=0)


def _list_schedule(tasks: list[Task]) -> list[Task]:
    urgency, pipes = _longest_chains(tasks), _Pipes()
    left, order = dict.fromkeys(tasks), list[Task]()
    while left:
        ready = [task for task in left if left.keys().isdisjoint(task.follows)]
        # Unlikely branches go side by side, where one flag or barrier can serve them all.
        alike = [t for t in ready if t.is_unlikely and order and order[-1].is_unlikely]
        task = min(alike or ready, key=lambda each: (pipes.start_of(each), -urgency[each]))
        pipes.add(task)
        order.append(task)
        del left[task]
    return order


def _longest_chains(tasks: list[Task]) -> dict[Task, int]:
    """For each task, the least time from its start until all that follows it is complete."""
    chains = dict.fromkeys(tasks, 0)
    for task in reversed(tasks):
        chains[task] += sum(cost.busy + cost.latency for cost in task.costs)
        for earlier in task.follows:
            chains[earlier] = max(chains[earlier], chains[task])
    return chains
