import pytest

from pyrepro_opt.device import (
    CaptureError,
    DeadlockError,
    Device,
    DeviceError,
    FailureMode,
    LimitError,
    OutOfBoundsError,
    RaceError,
    StreamFlag,
    TaskError,
    UnrecordedEventWarning,
    WaitTimeoutError,
)


def fill(reads, writes):
    writes[0][:] = 7


def copy(reads, writes):
    writes[0][:] = reads[0]


def fail(reads, writes):
    raise ArithmeticError("boom")


def note(log, entry):
    return lambda reads, writes: log.append(entry)


def test_launch_returns_at_once_and_a_stream_runs_in_order(device):
    a, log = device.stream(), []
    for number in range(10):
        a.launch(note(log, number), name=str(number))
    assert (log, a.query(), device.now) == ([], False, 0)
    a.synchronize()
    assert (log, a.query()) == (list(range(10)), True)
    assert [report.task for report in a.completions()] == list("0123456789")


def test_streams_do_not_block_each_other():
    device = Device()
    slow, quick = device.stream(), device.stream()
    slow.launch(note([], 0), duration=10)
    quick.launch(note([], 0), duration=1)
    quick.synchronize()
    assert (device.now, slow.query()) == (1, False)


def test_depths(device):
    flags = (StreamFlag.NONE, StreamFlag.CONTROL, StreamFlag.HUGE)
    assert [device.stream(flags=flag).depth for flag in flags] == [2048, 1022, 32768]


def test_full_stream_blocks_the_host_until_there_is_room(device):
    a, log = device.stream(depth=2), []
    for number in range(3):
        a.launch(note(log, number))
    assert log == [0]


def test_stored_tasks_split_a_full_queue_and_keep_their_order(device):
    a, log = device.stream(flags=StreamFlag.PERSISTENT, depth=2), []
    before = device.available_streams
    for number in range(5):
        a.launch(note(log, number))
    assert (device.available_streams, len(a.graph.sq_ids), log) == (before - 2, 3, [])
    a.graph.replay(device.default_stream)
    device.synchronize()
    assert log == [0, 1, 2, 3, 4]
    a.clear()
    assert (device.available_streams, a.graph.commands) == (before, [])


def test_stored_tasks_overflow_without_auto_split(device):
    a = device.stream(depth=1, auto_split=False)
    with pytest.raises(LimitError, match="auto_split"), a.capture():
        a.launch(fill)
        a.launch(fill)


def test_queue_ids_are_pooled_shared_and_counted():
    device = Device(max_streams=2)
    a, b = device.stream(), device.stream(flags=StreamFlag.FAST_SYNC)
    assert a.cq_id == device.default_stream.cq_id != b.cq_id
    with pytest.raises(LimitError):
        device.stream()
    with a.capture() as graph:
        a.launch(fill)
    a.destroy()
    assert device.available_streams == 0
    graph.destroy()
    assert device.stream().sq_id == a.sq_id


def test_priority_orders_nothing_and_the_race_is_raised_at_launch(device):
    a, b, x = device.stream(priority=-1), device.stream(priority=1), device.alloc(8)
    a.launch(fill, writes=[x])
    with pytest.raises(RaceError, match=r"fill on stream 2 .* fill on stream 1"):
        b.launch(fill, writes=[x[4:8]])
    device.synchronize()


def test_host_read_of_pending_bytes_and_a_launch_out_of_bounds_fail_at_once(device):
    a, x = device.stream(), device.alloc(8)
    a.launch(fill, writes=[x])
    with pytest.raises(RaceError):
        device.read(x)
    with pytest.raises(OutOfBoundsError):
        a.launch(fill, writes=[x[4:12]])


def test_many_streams_wait_on_a_record_of_all_earlier_tasks(device):
    a, x = device.stream(), device.alloc(4)
    a.launch(fill, writes=[x[0:2]])
    a.launch(fill, writes=[x[2:4]])
    event = a.record_event()
    for b in (device.stream(), device.stream()):
        y = device.alloc(4)
        b.wait_event(event)
        b.launch(copy, reads=[x], writes=[y])
        b.synchronize()
        assert list(device.read(y)) == [7] * 4
    assert event.query()


def test_wait_binds_to_the_latest_record_at_the_call(device):
    a, early, late, x = device.stream(), device.stream(), device.stream(), device.alloc(4)
    event = a.record_event()
    early.wait_event(event)
    a.launch(fill, writes=[x])
    assert a.record_event(event) is event
    late.wait_event(event)
    late.launch(copy, reads=[x], writes=[device.alloc(4)])
    with pytest.raises(RaceError):
        early.launch(copy, reads=[x], writes=[device.alloc(4)])


def test_unrecorded_event_is_complete_and_warns(device):
    a, event = device.stream(), device.event()
    with pytest.warns(UnrecordedEventWarning):
        a.wait_event(event)
    assert event.query() and a.query()


def test_tasks_go_on_after_a_timeout(device):
    a, log = device.stream(), []
    a.launch(note(log, "ran"), duration=10)
    with pytest.raises(WaitTimeoutError):
        a.synchronize(timeout=4)
    assert (device.now, log) == (4, [])
    a.record_event().synchronize(timeout=-1)
    assert log == ["ran"]


def test_wait_with_a_timeout(device):
    a, b, x = device.stream(), device.stream(), device.alloc(4)
    a.launch(fill, writes=[x])
    b.wait_event(a.record_event(), timeout=100)
    b.launch(fill, writes=[x])
    b.synchronize()
    a.launch(fill, writes=[x], duration=1000)
    b.wait_event(a.record_event(), timeout=1)
    with pytest.raises(WaitTimeoutError, match="took over 1 ms"):
        b.synchronize()


@pytest.mark.parametrize("force", [False, True])
def test_destroy_waits_unless_forced(device, force):
    a, log = device.stream(), []
    a.launch(note(log, "ran"))
    a.destroy(force=force)
    assert log == ([] if force else ["ran"])
    device.synchronize()
    assert log == ([] if force else ["ran"])
    with pytest.raises(DeviceError, match="destroyed"):
        a.launch(fill)


def test_abort_stops_the_running_task_and_keeps_order_with_finished_ones():
    device = Device()
    a, x, log = device.stream(), device.alloc(4), []
    a.launch(fill, writes=[x], duration=1)
    a.launch(note(log, "running"), writes=[x], duration=10)
    a.launch(note(log, "queued"))
    with pytest.raises(WaitTimeoutError):
        a.synchronize(timeout=5)
    a.abort()
    a.launch(note(log, "later"), writes=[x], duration=1)
    a.synchronize()
    assert (log, device.now) == (["later"], 6)


def test_stop_lets_the_running_task_finish(device):
    a, log = device.stream(), []
    a.launch(note(log, "running"))
    a.launch(note(log, "queued"))
    a.stop()
    device.synchronize()
    assert log == ["running"]


def test_wait_on_a_dropped_record_is_a_deadlock(device):
    a, b = device.stream(), device.stream()
    a.launch(fill)
    b.wait_event(a.record_event())
    b.launch(copy)
    a.abort()
    for synchronize in (b.synchronize, device.synchronize):
        with pytest.raises(DeadlockError, match=r"wait for an event on stream 2 .* dropped"):
            synchronize()


def test_stream_continues_after_a_failure(device):
    a, log = device.stream(), []
    a.launch(fail)
    a.launch(note(log, "ran"))
    with pytest.raises(TaskError, match="fail on stream 1") as caught:
        a.synchronize()
    assert isinstance(caught.value.__cause__, ArithmeticError)
    assert log == ["ran"]
    a.synchronize()


def test_stop_on_failure_halts_every_stream(device):
    a, b, log = device.stream(), device.stream(), []
    a.failure_mode = FailureMode.STOP
    a.launch(fail)
    a.launch(note(log, "a"))
    b.launch(note(log, "b"), duration=1000)
    for call in (b.synchronize, a.synchronize, lambda: b.launch(fill)):
        with pytest.raises(TaskError):
            call()
    device.resume()
    b.launch(note(log, "resumed"))
    device.synchronize()
    assert log == ["resumed"]


def test_captured_tasks_run_only_at_each_replay(device):
    a, log = device.stream(), []
    with a.capture() as graph:
        a.launch(note(log, "ran"), writes=[device.alloc(4)])
    device.synchronize()
    assert log == []
    for _ in range(3):
        graph.replay(a)
    a.synchronize()
    assert log == ["ran"] * 3


@pytest.mark.parametrize(
    "call",
    [
        lambda a, b, event: a.synchronize(),
        lambda a, b, event: a.query(),
        lambda a, b, event: a.device.synchronize(),
        lambda a, b, event: event.synchronize(),
        lambda a, b, event: event.query(),
        lambda a, b, event: a.wait_event(event),
        lambda a, b, event: a.device.default_stream.launch(fill),
        lambda a, b, event: a.begin_capture(),
        lambda a, b, event: b.end_capture(),
    ],
)
def test_illegal_while_capturing(device, call):
    a, b = device.stream(), device.stream()
    event = b.record_event()
    with pytest.raises(CaptureError), a.capture() as graph:
        call(a, b, event)
    with pytest.raises(CaptureError, match="cannot run"):
        graph.replay(a)
    device.synchronize()


def test_stream_joins_a_capture_and_leads_back(device):
    a, b, x, y = device.stream(), device.stream(), device.alloc(4), device.alloc(4)
    with a.capture() as graph:
        a.launch(fill, writes=[x])
        b.wait_event(a.record_event())
        b.launch(copy, reads=[x], writes=[y])
        a.wait_event(b.record_event())
    assert b.query()
    graph.replay(a)
    a.synchronize()
    assert list(device.read(y)) == [7] * 4


@pytest.mark.parametrize("led_back", [False, True])
def test_joined_stream_must_end_at_the_origin(device, led_back):
    a, b = device.stream(), device.stream()
    with pytest.raises(CaptureError, match="does not lead back"), a.capture():
        b.wait_event(a.record_event())
        if led_back:
            a.wait_event(b.record_event())
        b.launch(fill)


def test_branches_of_a_graph_can_race(device):
    a, b, x = device.stream(), device.stream(), device.alloc(4)
    with a.capture() as graph:
        b.wait_event(a.record_event())
        a.launch(fill, writes=[x])
        b.launch(fill, writes=[x])
        a.wait_event(b.record_event())
    with pytest.raises(RaceError):
        graph.replay(a)


def test_replay_needs_its_buffers_alive(device):
    a, x = device.stream(), device.alloc(4)
    with a.capture() as graph:
        a.launch(fill, writes=[x])
    device.free(x)
    with pytest.raises(DeviceError, match="use-after-free"):
        graph.replay(a)


def test_task_group_is_updated_with_as_many_launches(device):
    a, b, log = device.stream(), device.stream(), []
    with a.capture() as graph:
        a.launch(note(log, "kept"))
        with a.task_group() as group:
            a.launch(note(log, "old"))
            with pytest.raises(CaptureError, match="only kernel launches"):
                a.record_event()
        with pytest.raises(CaptureError, match="is capturing"), a.update(group):
            pass
    graph.replay(a)
    with pytest.raises(CaptureError, match="has 1 launches"), b.update(group):
        pass
    with pytest.raises(CaptureError, match="only kernel launches"), b.update(group):
        b.record_event()
    with b.update(group):
        b.launch(note(log, "new"))
    graph.replay(a)
    device.synchronize()
    assert log == ["kept", "old", "kept", "new"]
