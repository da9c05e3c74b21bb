"""Takes generated programs and kernels through the main job, and holds each to a numpy oracle.

Even seeds are Flow programs, of which every eighth is a network. Odd ones are kernels.
"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

import click
from random_programs import FEATURES
from trials import NetworkTrial, ProgramTrial, kernel_trial


def attempt(trial):
    """The kind of failure and its message, or None."""
    failure = trial.failure()
    return failure and (failure.kind, str(failure))


def show_reduced(trial):
    program = trial.reduced(trial.failure())
    click.echo(f"\n// Seed {trial.seed}, reduced.")
    for line in str(trial.failure(program)).splitlines():
        click.echo(f"// {line}")
    click.echo(program)


@click.command(help=__doc__)
@click.argument("count", type=click.IntRange(1))
@click.option("--first", type=click.IntRange(0), default=0, help="The first seed.")
@click.option("--jobs", type=click.IntRange(1), help="How many processes; by default, one a core.")
@click.option("--without", type=click.Choice(FEATURES), multiple=True, help="Leave out a feature.")
@click.option("--networks", is_flag=True, help="Make every seed a network.")
@click.option("--vendors", is_flag=True, help="Also give each plan to IREE or the Ascend compiler.")
@click.option("--no-reduce", is_flag=True, help="Print no small program for each kind of failure.")
def main(count, first, jobs, without, networks, vendors, no_reduce):
    features = tuple(each for each in FEATURES if each not in without)

    def trial_for(seed):
        if networks or seed % 16 == 0:
            return NetworkTrial(seed, vendors)
        return kernel_trial(seed, vendors) if seed % 2 else ProgramTrial(seed, vendors, features)

    trials = [*map(trial_for, range(first, first + count))]
    failed = defaultdict(list)
    with ProcessPoolExecutor(jobs) as pool:
        for trial, outcome in zip(trials, pool.map(attempt, trials, chunksize=10), strict=True):
            if outcome:
                kind, message = outcome
                failed[kind].append(trial)
                click.echo(f"// seed {trial.seed}: {message.splitlines()[0]}")
    for of_one_kind in () if no_reduce else failed.values():
        show_reduced(min(of_one_kind, key=lambda trial: len(str(trial.generate()))))
    click.echo(f"// {count - sum(map(len, failed.values()))} of {count} passed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
