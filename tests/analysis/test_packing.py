import itertools
import random

import pytest

from pyrepro_opt.analysis.packing.layout import Effort, LiveBuffer, lower_bound, pack, pack_in_order
from pyrepro_opt.analysis.packing.skyline import Search


def random_buffers(rng, count, span, longest, sizes):
    starts = [rng.randrange(span) for _ in range(count)]
    return [
        LiveBuffer(start, start + rng.randrange(longest), rng.choice(sizes)) for start in starts
    ]


def tiled_buffers(rng, steps, height):
    """Buffers that fill `height` bytes exactly at every step, so the best packing is known."""
    live, done = [(0, height)], []
    for now in range(1, steps):
        at = rng.randrange(len(live))
        ending = live[at : at + rng.randint(1, 2)]
        done += [LiveBuffer(start, now - 1, size) for start, size in ending]
        freed = sum(size for _, size in ending)
        cut = rng.randrange(freed)
        live[at : at + len(ending)] = [(now, size) for size in (cut, freed - cut) if size]
    done += [LiveBuffer(start, steps, size) for start, size in live]
    rng.shuffle(done)
    return done


def overlap(a, b):
    return a.start <= b.end and b.start <= a.end


def assert_valid(buffers, offsets, height, alignment=1):
    placed = list(zip(buffers, offsets, strict=True))
    assert all(offset >= 0 and offset % alignment == 0 for offset in offsets)
    assert height == max(offset + buffer.size for buffer, offset in placed)
    for (a, x), (b, y) in itertools.combinations(placed, 2):
        assert not overlap(a, b) or min(x + a.size, y + b.size) <= max(x, y)


def test_nothing_to_pack():
    assert pack([]) == ([], 0)
    assert lower_bound([]) == 0


def test_both_ends_of_a_life_count():
    assert pack([LiveBuffer(0, 1, 8), LiveBuffer(1, 2, 8), LiveBuffer(2, 2, 8)]) == ([0, 8, 0], 16)


def test_offsets_are_aligned_but_the_height_is_not():
    assert pack([LiveBuffer(0, 0, 10), LiveBuffer(0, 0, 10)], 64) == ([0, 64], 74)


def test_in_order_takes_the_tightest_gap():
    lives = [(0, 0, 30), (0, 1, 5), (0, 0, 20), (0, 1, 5), (1, 1, 15)]
    assert pack_in_order([LiveBuffer(*life) for life in lives]).offsets == [0, 30, 35, 55, 35]


def test_a_gap_too_small_to_reuse_is_avoided():
    buffers = [LiveBuffer(0, 0, 1), LiveBuffer(0, 1, 1), LiveBuffer(1, 1, 2)]
    assert pack_in_order(buffers).height == 4
    assert pack(buffers).height == 3


@pytest.mark.parametrize(
    ("buffer", "alignment", "message"),
    [
        (LiveBuffer(2, 1, 8), 1, "alive from 2 to 1"),
        (LiveBuffer(0, 1, -8), 16, "cannot pack -8 bytes"),
        (LiveBuffer(0, 1, 8), 0, "alignment must be positive"),
    ],
)
def test_nonsense_is_refused(buffer, alignment, message):
    with pytest.raises(ValueError, match=message):
        pack([buffer], alignment)


@pytest.mark.parametrize("seed", range(60))
def test_random_packings_are_valid_and_only_ever_improve_on_the_baseline(seed):
    rng = random.Random(seed)
    alignment = rng.choice([1, 3, 16, 64])
    sizes = [0, 64, *rng.sample(range(500), 8)]
    buffers = random_buffers(rng, rng.randint(1, 120), rng.choice([8, 200]), 40, sizes)
    buffers += [LiveBuffer(-5, 300, 7)] * rng.randrange(3)
    baseline, found = pack_in_order(buffers, alignment), pack(buffers, alignment)
    assert_valid(buffers, *baseline, alignment)
    assert_valid(buffers, *found, alignment)
    assert found == baseline or found.height < baseline.height
    peak = max(sum(b.size for b in buffers if b.start <= a.start <= b.end) for a in buffers)
    assert lower_bound(buffers) == peak <= found.height


@pytest.mark.parametrize("seed", range(40))
def test_the_search_finds_a_perfect_tiling(seed):
    buffers = tiled_buffers(random.Random(seed), 25, 1000)
    found = pack(buffers, effort=Effort.MAX)
    assert_valid(buffers, *found)
    assert found.height == 1000


def test_max_effort_beats_the_default_and_repeats_itself():
    buffers = tiled_buffers(random.Random(1), 120, 4096)
    found = pack(buffers, effort=Effort.MAX)
    assert_valid(buffers, *found)
    assert found.height == 4096 < pack(buffers).height
    assert pack(buffers, effort=Effort.MAX) == found


def test_an_attempt_gives_up_when_its_steps_run_out():
    blocks = [(first, first + 2, 1) for first in range(100)]
    offsets, needed = Search(blocks).attempt(2, 10**6)
    assert offsets in ([0, 1] * 50, [1, 0] * 50)
    offsets, spent = Search(blocks).attempt(2, needed // 2)
    assert offsets is None
    assert spent < needed
