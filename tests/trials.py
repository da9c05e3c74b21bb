"""One seed of the soak: a generated program or kernel, and all that must hold for it."""

import random
import re
from collections import Counter
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass

import callers
import numpy as np
import random_kernels
import vendors
from random_grids import MixedKernel, VectorKernel
from random_programs import FEATURES, Program
from random_programs.networks import Network
from random_programs.networks.tensors import USUAL_DIM
from reduction import Parts, reduce

from pyrepro_opt import IRError, lint, load, parse, to_text, transform
from pyrepro_opt.analysis.stage import host_functions
from pyrepro_opt.analysis.stream.peak import memory_plan
from pyrepro_opt.pipeline.base import statistics

STEPS = ["refine-usage", "schedule-execution", "inject-sync", "reuse-allocations"]
LEAN_STEPS = [each + "{favor=memory}" * (each == "schedule-execution") for each in STEPS]


class Failure(Exception):
    def __init__(self, stage, message):
        super().__init__(f"{stage}: {message}")

    @property
    def kind(self):
        """The first line less its names and numbers. A reduced program fails in the same kind."""
        return re.sub(r"[%@]\w+|\d+", "_", str(self).partition("\n")[0])


@contextmanager
def stage(name):
    try:
        yield
    except Exception as error:
        raise Failure(name, f"{type(error).__name__}: {error}") from error


def compare(seen, expected):
    for what, wanted in expected.items():
        assert seen[what] == wanted, f"a difference in {what}\nwanted {wanted}\ngot    {seen[what]}"


def expect_right_answers(document, program, seed):
    compare(callers.on_runner(document, program, seed), program.expected)


def through(document, pipeline):
    """The text that the pipeline prints, and that text read again."""
    text = to_text(transform(document, pipeline))
    return text, parse(text)


def expect_no_lint_error(document, **launch):
    for finding in lint(document, **launch).findings:
        assert finding.diagnostic.severity != "error", finding.diagnostic.message


def expect_proved_clean(document):
    report = lint(document)
    for finding in report.findings:
        assert finding.rule.severity != "error", finding.diagnostic.message
    for name, verdict in report.verdicts:
        assert verdict.value == "proved clean", f"{name} is {verdict.value}"


@contextmanager
def counting(figures):
    token = statistics.set(figures)
    try:
        yield
    finally:
        statistics.reset(token)


@dataclass(frozen=True)
class Trial:
    """A subclass has `generate(omitted)`, and `check(generated)`, which raises a `Failure`."""

    seed: int
    uses_vendors: bool = False

    def failure(self, generated=None):
        try:
            self.check(generated or self.generate())
        except Failure as failure:
            return failure
        return None

    def reduced(self, failure):
        def still_fails(generated):
            other = self.failure(generated)
            return other is not None and other.kind == failure.kind

        return reduce(self.generate, still_fails)


@dataclass(frozen=True)
class ProgramTrial(Trial):
    features: tuple[str, ...] = FEATURES

    def generate(self, omitted=frozenset()):
        # IREE cannot tile an op that has such a map.
        refused = {"reversing-maps"} if self.uses_vendors else set()
        return Program(self.seed, omitted, set(self.features) - refused)

    def check(self, program):
        chance = random.Random(f"pipeline {self.seed}")
        steps = LEAN_STEPS if chance.random() < 0.25 else STEPS
        goes_to_hal = chance.random() < 0.2 or self.uses_vendors
        if chance.random() < 0.2 or self.uses_vendors:
            self.check_whole_pipeline(program)
        with stage("planning"):
            plan, document = through(parse(program.text), ["convert-to-stream", *steps])
        with stage("running the plan"):
            expect_right_answers(document, program, self.seed)
        with stage("linting the plan"):
            expect_no_lint_error(document)
        if goes_to_hal:
            with stage("lowering to HAL"):
                hal, document = through(document, "convert-to-hal")
            with stage("running HAL"):
                expect_right_answers(document, program, self.seed)
            with stage("linting HAL"):
                expect_no_lint_error(document)
        if self.uses_vendors:
            with stage("the plan in IREE"):
                compare(callers.plan_in_iree(plan, program), program.expected)
            with stage("HAL in IREE"):
                compare(callers.hal_in_iree(hal, program), program.expected)

    def check_whole_pipeline(self, program):
        with stage("the transformation pipeline"):
            ready, document = through(parse(program.text), "iree-stream-transformation-pipeline")
        with stage("running the pipeline's output"):
            expect_right_answers(document, program, self.seed)
        if self.uses_vendors:
            with stage("the pipeline's output in IREE"):
                compare(callers.in_iree(ready, "stream", program), program.expected)


@dataclass(frozen=True)
class NetworkTrial(Trial):
    def generate(self, omitted=frozenset()):
        return Network(self.seed, omitted, suits_iree=self.uses_vendors)

    def check(self, network):
        """Gives what the passes counted, for all settings together."""
        chance, figures = random.Random(f"budget {self.seed}"), Counter()
        with stage("converting"):
            refined, _ = through(parse(network.text), "convert-to-stream,refine-usage")
        usual = self.check_plan(network, refined, f"dim={USUAL_DIM}", figures)
        least = self.check_plan(network, refined, f"favor=memory dim={USUAL_DIM}", figures)
        if least < usual and chance.random() < 0.4:
            most = chance.randrange(least // 2, usual)
            try:
                peak = self.check_plan(
                    network, refined, f"max-bytes={most} dim={USUAL_DIM}", figures
                )
            except Failure as failure:
                if most >= least or "no schedule fits" not in str(failure):
                    raise
            else:
                with stage("keeping the budget"):
                    assert peak <= most, f"it takes {peak} bytes of {most}"
        return figures

    def check_plan(self, network, refined, options, figures):
        """Gives its peak of transient bytes."""
        with stage(f"planning with {options}"), counting(figures):
            steps = [f"schedule-execution{{{options}}}", "inject-sync", "reuse-allocations"]
            plan, document = through(parse(refined), steps)
        with stage(f"running the plan of {options}"):
            expect_right_answers(document, network, self.seed)
        with stage(f"linting the plan of {options}"):
            expect_proved_clean(document)
        with stage(f"measuring the plan of {options}"):
            (main,) = [each for each in host_functions(document.root) if each.symbol_name == "main"]
            peak = memory_plan(main, USUAL_DIM).peak(lifetime="transient")
            assert peak.is_known, "a size is not known"
        if self.uses_vendors:
            with stage(f"the plan of {options} in IREE"):
                compare(callers.plan_in_iree(plan, network), network.expected)
        return peak.size


class Launch:
    """A random kernel, and the trip counts and conditions to launch it with."""

    def __init__(self, seed, omitted=frozenset()):
        chance, self.parts = random.Random(f"launch {seed}"), Parts(omitted)
        ops, planned = chance.choice([5, 8, 8, 12, 20]), chance.random() < 0.5
        self.kernel = random_kernels.Kernel(seed, ops, planned, self.parts.keeps)
        self.x = np.random.default_rng(seed).standard_normal(random_kernels.SHAPE, np.float32)
        trips = range(random_kernels.MOST_TRIPS + 1)
        self.scalars = [*chance.choices(trips, k=2), *chance.choices(range(2), k=2)]

    def check(self, document, seed):
        program = load(document, custom_ops=random_kernels, schedule="adversarial", seed=seed)
        seen = program.call("kernel", self.x.copy(), -self.x, *self.scalars).arguments
        for number, wanted in enumerate(self.kernel.expected(self.x, -self.x, *self.scalars)):
            np.testing.assert_array_equal(seen[number], wanted)

    def __str__(self):
        return f"// %n, %m, %p, %q = {self.scalars}\n{self.kernel.text()}\n"


class KernelTrial(Trial):
    def generate(self, omitted=frozenset()):
        return Launch(self.seed, omitted)

    def check(self, launch):
        with stage("planning"):
            plan, document = through(parse(launch.kernel.text()), STEPS)
        with stage("running the plan"):
            launch.check(document, self.seed)
        with stage("linting the plan"):
            expect_no_lint_error(document)
        if self.uses_vendors:
            with stage("the plan in the Ascend compiler"):
                launch.check(parse(vendors.lower_synced_kernel(plan)), self.seed)


class GridTrial(Trial):
    """A kernel in Triton's style. Its plan must not depend on how often, or in which order, the
    last steps run."""

    def check_plan(self, kernel, text):
        with stage("planning"):
            plan, document = through(parse(text), STEPS)
        self.check_launch(kernel, document)
        with stage("planning again"):
            assert through(parse(plan), STEPS)[0] == plan, "the plan changes"
        with stage("planning in the other order"):
            scheduled, _ = through(parse(text), STEPS[:2])
            assert through(parse(scheduled), STEPS[:2])[0] == scheduled, "the schedule changes"
            other, document = through(parse(scheduled), STEPS[:1:-1])
            # Whether a flag precedes a loop counter's ops depends on which step first needed it.
            assert other == plan or "multi_buffer_counter" in plan, "the plan differs"
        if other != plan:
            self.check_launch(kernel, document)
        return plan

    def check_launch(self, kernel, document):
        with stage("running the plan"):
            program = load(document, grid=kernel.grid, schedule="adversarial", seed=self.seed)
            seen = program.call("kernel", *map(copy, kernel.inputs)).arguments
            for number, wanted in enumerate(kernel.expected()):
                np.testing.assert_array_equal(seen[number], wanted)
        with stage("linting the plan"):
            expect_no_lint_error(document, grid=kernel.grid, inputs=kernel.inputs)


class VectorTrial(GridTrial):
    def generate(self, omitted=frozenset()):
        return VectorKernel(self.seed, omitted)

    def check(self, kernel):
        try:
            transform(parse(kernel.text()), "reuse-allocations")
        except IRError:
            return  # It does not fit even as it stands.
        plan = self.check_plan(kernel, kernel.text())
        if self.uses_vendors:
            with stage("the plan in the Ascend compiler"):
                self.check_launch(kernel, parse(vendors.lower_synced_kernel(plan)))


class MixedTrial(GridTrial):
    def generate(self, omitted=frozenset()):
        return MixedKernel(self.seed, omitted)

    def check(self, kernel):
        plan = self.check_plan(kernel, kernel.text())
        if self.uses_vendors:
            with stage("the plan, split by the Ascend compiler"):
                self.check_launch(kernel, parse(vendors.split_mixed_kernel(plan)))


class SplitTrial(MixedTrial):
    """The halves give the right numbers, or an error says that they leave their order open."""

    def check(self, kernel):
        if kernel.hides_order:
            return super().check(kernel)
        halves = vendors.split_mixed_kernel(kernel.text()) if self.uses_vendors else kernel.halves()
        try:
            self.check_plan(kernel, halves)
        except Failure as failure:
            if kernel.is_plain or "their order is not known" not in str(failure):
                raise


def kernel_trial(seed, uses_vendors=False):
    """Odd seeds take the kinds of kernel in turn."""
    kinds = KernelTrial, VectorTrial, MixedTrial, SplitTrial
    return kinds[seed // 2 % len(kinds)](seed, uses_vendors)
