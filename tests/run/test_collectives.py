import numpy as np
import pytest

MAIN_JOB = "refine-usage,schedule-execution,inject-sync,reuse-allocations"
LEVELS = {"values": "", "regions": "refine-usage,schedule-execution", "commands": MAIN_JOB}
ANY, EXTERNAL = "!stream.resource<*>", "!stream.resource<external>"
DATA = np.array([[1, 2, 3], [10, 20, 30], [100, 200, 300]], np.int32)


def collective(kind, count, size, peer="", channel="%world", name="%out"):
    """From the three numbers in %in, into `size` zeros."""
    return f"""
    {name}_n = arith.constant {count} : index
    {name}_size = arith.constant {4 * size} : index
    {name}_zeros = stream.async.splat %zero : i32 -> {ANY}{{{name}_size}}
    {name} = stream.async.collective<{kind} : si32>[{name}_n] channel({channel}) {peer}
        %in[%c0 to %c12 for %c12], {name}_zeros[%c0 to {name}_size for {name}_size]
        : {ANY}{{%c12}} -> {name}_zeros as {ANY}{{{name}_size}}"""


def program(body, size):
    return f"""
    util.func public @main(%x: !hal.buffer_view) -> !hal.buffer_view {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c12 = arith.constant 12 : index
      %size = arith.constant {4 * size} : index
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %world = stream.channel.create : !stream.channel
      %rank = stream.channel.rank %world : index
      %is_first = arith.cmpi eq, %rank, %c0 : index
      %raw = stream.tensor.import %x : !hal.buffer_view -> tensor<3xi32> in {EXTERNAL}{{%c12}}
      %in = stream.async.cast %raw : {EXTERNAL}{{%c12}} -> {ANY}{{%c12}}
      {body}
      %kept = stream.async.clone %out : {ANY}{{%size}} -> {EXTERNAL}{{%size}}
      %y = stream.tensor.export %kept : tensor<{size}xi32> in {EXTERNAL}{{%size}}
          -> !hal.buffer_view
      util.return %y : !hal.buffer_view
    }}"""


@pytest.fixture
def run(opt, tmp_path):
    for rank, row in enumerate(DATA):
        np.save(tmp_path / f"x{rank}.npy", row)

    def call(text, pipeline="", ranks=3):
        flags = f"--ranks={ranks}", f"--input=@{tmp_path}/x{{rank}}.npy", f"--output-dir={tmp_path}"
        result = opt(
            f"--pass-pipeline={pipeline}", "--run", "--schedule=adversarial", *flags, text=text
        )
        if result.exit_code:
            return result.stderr
        return [np.load(tmp_path / f"rank_{k}/result_0.npy").tolist() for k in range(ranks)]

    return call


RING = """
    %count = stream.channel.count %world : index
    %next = arith.addi %rank, %c1 : index
    %wrapped = arith.remui %next, %count : index
    %source = arith.index_cast %wrapped : index to i32
    %sixteen = arith.constant 16 : i32
    %pair = arith.shli %source, %sixteen : i32"""
SPLIT = """
    %color = arith.andi %rank, %c1 : index
    %key = arith.subi %c12, %rank : index
    %half = stream.channel.split %world, %color, %key : !stream.channel -> !stream.channel"""
CASES = {
    "sum": (collective("all_reduce with sum", 3, 3), [[111, 222, 333]] * 3),
    "product": (collective("all_reduce with product", 1, 1), [[1000]] * 3),
    "minimum": (collective("all_reduce with minimum", 2, 2), [[1, 2]] * 3),
    "maximum": (collective("all_reduce with maximum", 2, 2), [[100, 200]] * 3),
    "average": (collective("all_reduce with average", 2, 2), [[37, 74]] * 3),
    "all_gather": (collective("all_gather", 1, 3), [[1, 10, 100]] * 3),
    "all_to_all": (collective("all_to_all", 3, 3), DATA.T.tolist()),
    "reduce_scatter": (collective("reduce_scatter with sum", 1, 1), [[111], [222], [333]]),
    "broadcast": (collective("broadcast", 2, 2, "source(%one)"), [[10, 20]] * 3),
    "reduce": (collective("reduce with sum", 1, 1, "target(%one)"), [[0], [111], [0]]),
    "send_recv": (
        RING + collective("send_recv", 1, 1, "source_target_pair(%pair)"),
        [[10], [100], [1]],
    ),
    "split": (
        SPLIT + collective("all_gather", 1, 2, channel="%half"),
        [[100, 1], [10, 0], [100, 1]],
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("case", CASES)
def test_collective(run, case, level):
    body, wanted = CASES[case]
    assert run(program(body, len(wanted[0])), LEVELS[level]) == wanted


def by_rank(first, others):
    sides = [f"{body}\nscf.yield {name} : {ANY}" for body, name in ((first, "%a"), (others, "%b"))]
    return program(f"%out = scf.if %is_first -> ({ANY}) {{ {sides[0]} }} else {{ {sides[1]} }}", 3)


@pytest.mark.parametrize("level", LEVELS)
def test_send_meets_recv(run, level):
    text = by_rank(
        collective("send", 3, 3, "target(%one)", name="%a"),
        collective("recv", 3, 3, "source(%zero)", name="%b"),
    )
    assert run(text, LEVELS[level], ranks=2) == [[0, 0, 0], [1, 2, 3]]


@pytest.mark.parametrize("level", LEVELS)
def test_order_on_a_channel_is_kept_and_an_unused_collective_stays(run, level):
    """Only the first rank uses the first result, and there the second could start earlier."""
    total, gather = ("all_reduce with sum", 3, 3), ("all_gather", 1, 3)
    first = collective(*total, name="%a") + collective(*gather, name="%unused")
    others = collective(*total, name="%ignored") + collective(*gather, name="%b")
    assert run(by_rank(first, others), LEVELS[level]) == [
        [111, 222, 333],
        [1, 10, 100],
        [1, 10, 100],
    ]


def test_ranks_that_disagree_are_each_named(run):
    text = by_rank(
        collective("all_reduce with sum", 3, 3, name="%a"),
        collective("all_gather", 1, 3, name="%b"),
    )
    error = run(text)
    assert "disagree" in error
    assert (
        "rank 0 does all_reduce with sum of 3 si32" in error and "rank 1 does all_gather" in error
    )


def test_rank_that_stays_away_is_a_deadlock(run):
    away = f"%b = stream.async.clone %in : {ANY}{{%c12}} -> {ANY}{{%c12}}"
    error = run(by_rank(collective("all_gather", 1, 3, name="%a"), away))
    assert "deadlock" in error and "rank 1, 2 does not reach" in error


@pytest.mark.parametrize(
    "pipeline",
    [
        *LEVELS.values(),
        "refine-usage,schedule-execution{favor=memory}",
        f"{MAIN_JOB},convert-to-hal",
    ],
)
def test_collective_that_is_ready_first_does_not_overtake(run, pipeline):
    """On the first rank alone, the earlier collective waits for other work."""
    delay = f"""
    %c4 = arith.constant 4 : index
    %copy = stream.async.clone %in : {ANY}{{%c12}} -> {ANY}{{%c12}}
    %late = stream.async.fill %zero, %copy[%c0 to %c4 for %c4] : i32 -> %copy as {ANY}{{%c12}}"""
    total, gather = ("all_reduce with sum", 3, 3), ("all_gather", 1, 3)
    join = (
        "%{0} = stream.async.copy %{1}[%c0 to %c12], %{2}[%c0 to %c12], %c12 : {3} -> %{2} as {3}"
    )
    first = (
        delay
        + collective(*total, name="%p").replace("%in[", "%late[")
        + collective(*gather, name="%q")
    )
    others = collective(*total, name="%r") + collective(*gather, name="%s")
    sized = f"{ANY}{{%c12}}"
    text = by_rank(
        f"{first}\n{join.format('a', 'p', 'q', sized)}",
        f"{others}\n{join.format('b', 'r', 's', sized)}",
    )
    assert run(text, pipeline) == [[110, 222, 333]] * 3
