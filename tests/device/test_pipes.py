import pytest

from pyrepro_opt.device import Core, DeadlockError, Flag, RaceError, Rendezvous


def races(device, *program):
    """Runs steps like "write V" and "set V" on one core, one buffer and one flag."""
    core, x, flag = Core(device, scalar_pipe="S"), device.alloc(4), Flag("flag")
    steps = {
        "write": lambda pipe: core.issue(pipe, writes=[x]),
        "read": lambda pipe: core.issue(pipe, reads=[x]),
        "set": lambda pipe: core.set_flag(pipe, flag),
        "wait": lambda pipe: core.wait_flag(pipe, flag),
        "barrier": lambda pipe: core.barrier_all() if pipe == "ALL" else core.barrier(pipe),
    }
    for step in program:
        verb, pipe = step.split()
        steps[verb](pipe)
    try:
        device.drain()
    except RaceError:
        return True
    return False


@pytest.mark.parametrize(
    ("program", "racy"),
    [
        ("write V, read V", True),
        ("write V, barrier V, read V", False),
        ("write V, barrier V, read M", True),
        ("write V, barrier ALL, read M", False),
        ("write S, read S", False),
        ("write V, set V, wait M, read M", False),
        ("wait M, read M, write V, set V", False),
        ("write V, set V, read V", True),
        ("set V, write V, set V, wait M, read M", True),
        ("set V, write V, set V, wait M, wait M, read M", False),
        ("write V, set V, wait M, set M, wait V, read V", False),
        ("write V, set V, wait S, read M", False),
        ("write S, barrier S, set V, wait S, read M", True),
        ("write S, set S, wait M, read M", False),
    ],
)
def test_ordering(device, program, racy):
    assert races(device, *program.split(", ")) == racy


def test_wait_without_a_set_is_a_deadlock(device):
    Core(device, "core 0").wait_flag("V", Flag("EVENT_ID0"), "wait")
    with pytest.raises(DeadlockError, match="on V of core 0 waits for EVENT_ID0") as caught:
        device.drain()
    assert caught.value.origin == "wait"


def test_flag_orders_two_cores(device):
    cube, vector, flag, log = Core(device), Core(device), Flag("flag"), []
    vector.wait_flag("PIPE_S", flag)
    vector.issue("MTE2", lambda: log.append("load"))
    cube.issue("FIX", lambda: log.append("store"))
    cube.set_flag("FIX", flag)
    device.drain()
    assert log == ["store", "load"]


def test_rendezvous_needs_every_core(device):
    cores, x = [Core(device), Core(device)], device.alloc(2)
    barrier = Rendezvous(device, cores)
    for index, core in enumerate(cores):
        core.issue("MTE3", writes=[x.part(index, 1)])
        core.hold("PIPE_S", [barrier.arrive(core, core.barrier_all())], "sync_block")
        core.issue("MTE2", reads=[x])
    device.drain()
    cores[0].hold("PIPE_S", [barrier.arrive(cores[0], cores[0].barrier_all())], "sync_block")
    with pytest.raises(DeadlockError, match="last arrival"):
        device.drain()
