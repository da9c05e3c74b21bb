"""The passes that change dispatches, on random networks and against their numpy oracle."""

import random
from collections import Counter

from random_programs.networks import Network
from trials import NetworkTrial, expect_right_answers

from pyrepro_opt import parse, to_text, transform
from pyrepro_opt.passes.stream import forward_stores, write_in_place
from pyrepro_opt.passes.stream.shrinking.chains import Chain, Slicing
from pyrepro_opt.passes.stream.shrinking.launching import Launcher
from pyrepro_opt.passes.stream.shrinking.sequence import Sequences
from pyrepro_opt.passes.stream.shrinking.slices import write_slices
from pyrepro_opt.passes.stream.shrinking.windows import windows_of


def test_plans_are_right_and_each_rewrite_has_its_share():
    fired = Counter()
    for trial in map(NetworkTrial, range(11, 24)):
        fired.update(trial.check(trial.generate()).keys())
    assert min(fired["results in place"], fired["copies removed"], fired["chains"]) >= 3


def tie_any(program, launcher, chance):
    steps = [step for step in program.steps if step.tie]
    if steps:
        write_in_place.tie(chance.choice(steps), launcher)
    return bool(steps)


def forward_any(program, launcher, chance):
    moves = [*filter(None, map(forward_stores.move_of, program.steps))]
    if moves:
        forward_stores.apply(chance.choice(moves), launcher)
    return bool(moves)


def cut_any(program, launcher, chance):
    """The chain has at least two dispatches, and often as many as it can."""
    slicing, ends = Slicing(program), []
    for step in program.steps:
        for window in windows_of(step) if step.body else ():
            chain = Chain(slicing, step.at, window)
            while chain.extend():
                ends += [(chain.first, step.at, window)] * (len(chain.cuts) - 1) ** 2
    if ends:
        first, last, window = chance.choice(ends)
        chain = Chain(slicing, last, window)
        while chain.first > first:
            chain.extend()
        slices = min(chance.choice([2, 3, 4, 8]), chain.steps.constant or 8)
        write_slices(chain, slices, program, launcher)
    return bool(ends)


def rewritten_at_random(seed):
    """Gives the rewrites that were possible. Each is checked before the next."""
    network, chance, done = Network(seed), random.Random(seed), []
    document = transform(parse(network.text), "convert-to-stream,refine-usage")
    for rewrite in (forward_any, forward_any, cut_any, tie_any, tie_any):
        launcher = Launcher(document.root, "variant")
        if rewrite(Sequences(document.root), launcher, chance):
            launcher.drop_unused()
            to_text(document)
            expect_right_answers(document, network, seed)
            done.append(rewrite)
    return done


def test_each_rewrite_that_is_allowed_is_right_even_where_it_saves_nothing():
    done = Counter(each for seed in range(100, 125) for each in rewritten_at_random(seed))
    assert min(done[forward_any], done[cut_any], done[tie_any]) >= 5
