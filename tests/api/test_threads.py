"""Threads that meet in a fresh process, with nothing imported and no tables cached."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pyrepro_opt

EXAMPLES = Path(__file__).parents[2] / "testdata" / "examples"
MAIN_JOB = "refine-usage,schedule-execution,inject-sync,reuse-allocations"


def planned(name, pipeline=MAIN_JOB):
    return pyrepro_opt.transform(pyrepro_opt.parse_file(EXAMPLES / name), pipeline)


def results(document):
    program = pyrepro_opt.load(document)
    name = next(iter(program.public_functions()))
    return str(program.call(name, *program.sample_inputs(name)).results)


def findings(name):
    text = (EXAMPLES / name).read_text(encoding="utf-8")
    return str([each.rule.name for each in pyrepro_opt.lint(text).findings])


JOBS = [
    lambda: pyrepro_opt.to_text(planned("mlp.mlir")),
    lambda: pyrepro_opt.to_text(planned("mlp.mlir")),
    lambda: pyrepro_opt.to_text(planned("model-flow.mlir", f"convert-to-stream,{MAIN_JOB}")),
    lambda: pyrepro_opt.to_text(planned("add-tiles.mlir")),
    lambda: results(pyrepro_opt.parse_file(EXAMPLES / "model.mlir")),
    lambda: results(planned("mlp.mlir")),
    lambda: findings("early-free.mlir"),
    lambda: findings("add-tiles.mlir"),
]


def at_once(jobs):
    start, usual = Barrier(len(jobs)), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(len(jobs)) as pool:
            return list(pool.map(lambda job: (start.wait(), job())[1], jobs))
    finally:
        sys.setswitchinterval(usual)


def test_threads_at_a_cold_start_get_what_one_thread_gets(tmp_path):
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, __file__], env=environment, capture_output=True)
    assert done.stderr.decode() == ""
    assert json.loads(done.stdout) == [job() for job in JOBS]


def test_threads_that_make_and_drop_the_same_types_share_them():
    def job():
        for size in range(300):
            text = f"func.func private @f(tensor<{size}xi7>, tensor< {size}xi7 >)"
            first, second = pyrepro_opt.parse(text).root.walk()[1].function_type.inputs
            assert first is second
            yield first

    for same in zip(*at_once([lambda: list(job())] * 4), strict=True):
        assert len(set(same)) == 1


if __name__ == "__main__":
    print(json.dumps(at_once(JOBS)))
