"""Generated programs and kernels through the main job: each must lint clean and keep its results.

Usage: soak.py COUNT [FIRST_SEED]. Even seeds are Stream programs, and odd ones are kernels.
"""

import random
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import random_kernels
import random_models

from pyrepro_opt import lint, load, parse, to_text, transform

MAIN_JOB = "refine-usage,schedule-execution,inject-sync,reuse-allocations"


def through_main_job(text):
    document = parse(to_text(transform(parse(text), MAIN_JOB)))
    findings = [each.diagnostic for each in lint(document).findings]
    assert [each.message for each in findings if each.severity == "error"] == []
    return document


def check_program(seed):
    text = random_models.Generator(seed).text()
    inputs = np.random.default_rng(seed).integers(100, size=(2, 4), dtype=np.int32)

    def results(document):
        program = load(document, schedule="adversarial", seed=seed)
        return [program.call("main", *inputs).results for _ in range(2)]

    np.testing.assert_equal(results(through_main_job(text)), results(parse(text)))


def check_kernel(seed):
    kernel, rng = random_kernels.Kernel(seed, planned=seed % 4 == 1), random.Random(seed)
    x = np.random.default_rng(seed).standard_normal(random_kernels.SHAPE, np.float32)
    trips_and_conditions = [*rng.choices(range(5), k=2), *rng.choices(range(2), k=2)]

    def results(document):
        program = load(document, custom_ops=random_kernels, schedule="adversarial", seed=seed)
        return program.call("kernel", x.copy(), -x, *trips_and_conditions).arguments

    wanted = results(parse(kernel.text(drained=True)))
    np.testing.assert_equal(results(through_main_job(kernel.text())), wanted)


def failure(seed):
    try:
        (check_kernel if seed % 2 else check_program)(seed)
    except Exception:
        return f"seed {seed}: {traceback.format_exc(limit=-3)}"
    return None


def main(count, first=0):
    failures = 0
    with ProcessPoolExecutor() as pool:
        for message in filter(None, pool.map(failure, range(first, first + count), chunksize=10)):
            failures += 1
            print(message, flush=True)
    print(f"{count - failures} of {count} passed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
