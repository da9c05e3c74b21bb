import random

import numpy as np
import pytest

from pyrepro_opt.device import (
    Command,
    DeadlockError,
    Device,
    DeviceError,
    DoubleFreeError,
    Graph,
    Lane,
    Mode,
    OutOfBoundsError,
    RaceError,
    UseAfterFreeError,
    UseBeforeAllocationError,
)


def test_race_names_both_origins_the_buffer_and_the_bytes(device):
    x = device.alloc(64, "x")
    device.submit(writes=[x[0:32]], origin="first")
    device.submit(reads=[x[16:48]], origin="second")
    with pytest.raises(RaceError, match=r"^race: .* bytes \[16, 32\) of x") as caught:
        device.drain()
    error = caught.value
    assert {error.origin, error.other_origin} == {"first", "second"}
    assert (error.kind, error.buffer, error.bytes) == ("race", "x", range(16, 32))


def test_running_task_records_strided_views_exactly(device):
    x = device.alloc(64)
    words = x.data.view(np.int32)
    for view in (words[0::2], words[:0:-2]):
        device.submit(lambda view=view: device.touch(x.region_of(view), Mode.WRITE, "store"))
    device.advance(device.submit(duration=100))
    device.submit(lambda: device.touch(x.view(12, [2], [32], 4), Mode.READ, "load"))
    with pytest.raises(RaceError) as caught:
        device.drain()
    error = caught.value
    assert (error.origin, error.other_origin, error.bytes) == ("load", "store", range(12, 16))


def random_region(rng, buffer):
    """A region, and its bytes worked out the slow way."""
    sizes = [rng.randint(1, 3) for _ in range(rng.randint(0, 2))]
    strides = [rng.randint(-6, 6) for _ in sizes]
    offset, itemsize = rng.randint(24, 70), rng.choice([1, 1, 2, 4, 30])
    touched = {
        offset + byte + sum(i * stride for i, stride in zip(index, strides, strict=True))
        for index in np.ndindex(*sizes)
        for byte in range(itemsize)
    }
    return buffer.view(offset, sizes, strides, itemsize), touched


def test_races_agree_with_brute_force():
    verdicts = []
    for seed in range(400):
        rng = random.Random(seed)
        device = Device(rng.choice(["in-order", "adversarial"]), seed)
        x = device.alloc(128)
        tasks, ancestors, accesses, racy = [], [], [], False
        # Order every hazard, except that half of the programs lose the waits of one task.
        careless = rng.randrange(8, 32)
        for number in range(20):
            region, touched = random_region(rng, x)
            mode = rng.choice(list(Mode))
            rivals = [
                other
                for other, (bytes, how) in enumerate(accesses)
                if bytes & touched and (mode is not how or mode is Mode.WRITE)
            ]
            after = [other for other in rivals if number != careless or rng.random() < 0.4]
            ancestors.append(set(after).union(*(ancestors[other] for other in after)))
            racy |= not ancestors[-1].issuperset(rivals)
            accesses.append((touched, mode))
            tasks.append(
                device.submit(
                    lambda d=device, r=region, m=mode: d.touch(r, m), [tasks[i] for i in after]
                )
            )
        try:
            device.drain()
            found = False
        except RaceError:
            found = True
        assert found == racy, seed
        verdicts.append(found)
    assert 50 < sum(verdicts) < 350


def test_reading_again_sees_a_later_partial_write(device):
    x = device.alloc(8)
    read = device.submit(reads=[x])
    device.advance(device.submit(after=[read], writes=[x[0:4]]))
    device.submit(after=[read], reads=[x])
    with pytest.raises(RaceError):
        device.drain()


def test_fence_is_signalled_after_it_is_waited_for(device):
    x, fence = device.alloc(4), device.fence()
    reader = device.submit(after=[fence], reads=[x])
    assert not device.advance(reader)
    device.write(x[0:2], b"ab")
    device.signal(fence, [device.submit(writes=[x[2:4]])])
    device.wait(reader)
    assert device.read(x[0:2]).tobytes() == b"ab"
    with pytest.raises(DeviceError, match="signalled twice"):
        device.signal(fence)


def test_unsignalled_fence_is_a_deadlock(device):
    fence = device.fence(origin="fence")
    task = device.submit(after=[device.join([fence])], origin="waiter")
    with pytest.raises(DeadlockError, match="nothing signals") as caught:
        device.wait(task, origin="host")
    assert (caught.value.origin, caught.value.other_origin) == ("waiter", "fence")
    with pytest.raises(DeadlockError, match="the host waits for a fence"):
        device.wait(fence)


def test_cycle_is_a_deadlock(device):
    fence = device.fence()
    device.signal(fence, [device.submit(after=[fence], origin="waiter")], origin="signal")
    with pytest.raises(DeadlockError, match="in turn") as caught:
        device.wait(fence)
    assert (caught.value.origin, caught.value.other_origin) == ("waiter", "signal")


@pytest.mark.parametrize("has_run", [False, True])
def test_host_access_races_with_a_task_that_it_did_not_wait_for(device, has_run):
    x = device.alloc(4)
    task = device.submit(writes=[x])
    if has_run:
        device.advance(task)
    with pytest.raises(RaceError, match="the host"):
        device.read(x)
        device.drain()


def test_stream_ordered_allocation_and_free(device):
    x, ready = device.alloc_async(8)
    device.wait(device.free_async(x, [device.submit(after=[ready], writes=[x])]))
    with pytest.raises(UseAfterFreeError):
        device.read(x)
    with pytest.raises(DoubleFreeError):
        device.free(x)


@pytest.mark.parametrize("seed", range(4))
def test_lifetime_errors_do_not_depend_on_the_schedule(seed):
    device = Device("adversarial", seed)
    x, _ = device.alloc_async(8, origin="alloca")
    device.submit(reads=[x], origin="use")
    with pytest.raises(UseBeforeAllocationError) as caught:
        device.drain()
    assert (caught.value.origin, caught.value.other_origin) == ("use", "alloca")
    y = device.alloc(8)
    device.submit(reads=[y], origin="use")
    device.free_async(y, origin="free")
    with pytest.raises(UseAfterFreeError) as caught:
        device.drain()
    assert (caught.value.origin, caught.value.other_origin) == ("use", "free")


def test_out_of_bounds(device):
    x = device.alloc(8)
    for region in (x[4:12], x.part(-1, 2), x.part(4, -1), x.view(0, [2], [-4], 4)):
        with pytest.raises(OutOfBoundsError, match="which has 8 bytes"):
            device.touch(region, Mode.READ)
    assert device.read(x[8:8]).size == 0


def test_wrap_shares_the_array(device):
    array = np.zeros((2, 2), np.int32)
    device.write(device.wrap(array)[-4:], np.int32([7]))
    assert array[1, 1] == 7
    with pytest.raises(DeviceError, match="contiguous"):
        device.wrap(array.T)


def test_fresh_memory_is_poisoned(device):
    assert np.isnan(device.read(device.alloc(4)).view(np.float32)[0])


def test_adversarial_reaches_every_order_and_repeats_from_its_seed():
    def order(schedule, seed):
        device, log = Device(schedule, seed), []
        for name in "abc":
            device.submit(lambda name=name: log.append(name))
        device.drain()
        return "".join(log)

    orders = [order("adversarial", seed) for seed in range(40)]
    assert len(set(orders)) == 6
    assert orders == [order("adversarial", seed) for seed in range(40)]
    assert order("in-order", 3) == "abc"


def test_timeline_has_times_and_causes():
    device, lane = Device(), Lane("dma")
    first = device.submit(name="first", lane=lane, duration=2)
    second = device.submit(name="second", lane=lane, duration=3)
    device.submit(after=[first, second], name="third", duration=1)
    device.drain()
    assert [(s.name, s.start, s.end, s.cause and s.cause.name) for s in device.timeline] == [
        ("first", 0, 2, None),
        ("second", 2, 5, "first"),
        ("third", 5, 6, "second"),
    ]


def test_graph_built_by_hand_keeps_only_its_own_order(device):
    x, graph = device.alloc(4), Graph(device)
    write = graph.add(Command(writes=[x]))
    graph.add(Command(reads=[x]), [write])
    device.wait(graph.submit([graph.submit()]))
    graph.add(Command(reads=[x]))
    with pytest.raises(RaceError):
        device.wait(graph.submit())


def test_long_chain_of_joins_needs_no_recursion_and_few_bits(device):
    task = gate = device.fence()
    for _ in range(3000):
        task = device.join([task])
    for _ in range(500):
        task = device.submit(lambda: None, [task])
    device.signal(gate)
    device.wait(task)
    assert task.ancestry == (500, 0)
