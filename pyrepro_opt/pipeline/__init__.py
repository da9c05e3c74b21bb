"""Passes, their registry, and the manager that runs them."""

from pyrepro_opt.pipeline.base import Nested, Pass, Stage, Step, count, option, show

__all__ = ["Nested", "Pass", "Stage", "Step", "count", "option", "show"]
