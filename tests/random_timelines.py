"""Random Stream programs at the command level, in which faults can be planted."""

import random

BUFFER = "!stream.resource<transient>"
SIZED = f"{BUFFER}{{%c256}}"
TIMEPOINT = "!stream.timepoint"
CARRIED = f"{BUFFER}, {BUFFER}, {TIMEPOINT}, {TIMEPOINT}"


class Generator:
    """There are two buffers, each with the timepoint of its last use. A program is sound until
    `slips()`, which has the chance `carelessness` at each place where something can go wrong."""

    def __init__(self, seed, carelessness, only_waits=False):
        self.random = random.Random(seed)
        self.carelessness = carelessness
        self.only_waits = only_waits
        self.lines, self.callees, self.count = [], [], 0

    def program(self):
        """`@main(%n: index, %p: i1, %q: i1)`: a trip count and two conditions."""
        self.constants()
        pairs = self.block([self.allocate(), self.allocate()], depth=2, counters=[])
        ends = ", ".join(self.free(*pair) for pair in pairs)
        self.lines.append(f"util.return {ends} : {TIMEPOINT}, {TIMEPOINT}")
        head = f"util.func public @main(%n: index, %p: i1, %q: i1) -> ({TIMEPOINT}, {TIMEPOINT}) {{"
        return "\n".join([*self.callees, head, *self.lines, "}", ""])

    def constants(self):
        self.lines += [
            f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 64, 128, 192, 256)
        ]
        self.lines.append("%v = arith.constant 7 : i32")

    def slips(self, is_wait=True):
        return (is_wait or not self.only_waits) and self.random.random() < self.carelessness

    def name(self):
        self.count += 1
        return f"%x{self.count}"

    def define(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def awaiting(self, *timepoints):
        kept = [each for each in timepoints if not self.slips()]
        if len(kept) > 1:
            kept = [self.define(f"stream.timepoint.join max({', '.join(kept)}) => {TIMEPOINT}")]
        return f"await({kept[0]}) =>" if kept else ""

    def allocate(self):
        buffer, made = self.name(), self.name()
        self.lines.append(
            f"{buffer}, {made} = stream.resource.alloca uninitialized : {SIZED} => {TIMEPOINT}"
        )
        return buffer, made

    def free(self, buffer, used):
        wait = self.awaiting(used)
        return self.define(f"stream.resource.dealloca {wait} {buffer} : {SIZED} => {TIMEPOINT}")

    def block(self, pairs, depth, counters):
        steps = [self.fill, self.fill, self.copy, self.wave, self.swap, self.replace, self.wait]
        steps += [self.loop, self.loop, self.branch, self.branch, self.call] * bool(depth)
        for _ in range(self.random.randint(1, 3)):
            pairs = self.random.choice(steps)(pairs, depth, counters)
        return pairs

    def offset(self, counters):
        if counters and self.random.random() < 0.6:
            modulus = self.random.choice(["%c2", "%c3"])
            slot = self.define(f"arith.remui {self.random.choice(counters)}, {modulus} : index")
            return self.define(f"arith.muli {slot}, %c64 : index")
        return (
            "%c256" if self.slips(is_wait=False) else self.random.choice(["%c0", "%c64", "%c128"])
        )

    def execute(self, pairs, commands):
        wait = self.awaiting(*[used for _, used in pairs])
        captures = ", ".join(f"{each} as %arg{i}: {SIZED}" for i, (each, _) in enumerate(pairs))
        done = self.define(
            f"stream.cmd.execute {wait} with({captures}) {{\n{commands}\n}} => {TIMEPOINT}"
        )
        return [(buffer, done) for buffer, _ in pairs]

    def filling(self, offset):
        return f"stream.cmd.fill %v, %arg0[{offset} for %c64] : i32 -> {SIZED}"

    def fill(self, pairs, depth, counters):
        return [*self.execute(pairs[:1], self.filling(self.offset(counters))), pairs[1]]

    def copy(self, pairs, depth, counters):
        ranges = f"%arg0[{self.offset(counters)}], %arg1[{self.offset(counters)}], %c64"
        return self.execute(pairs, f"stream.cmd.copy {ranges} : {SIZED} -> {SIZED}")

    def wave(self, pairs, depth, counters):
        offsets = self.offset(counters), self.offset(counters) if self.slips() else "%c192"
        fills = "\n".join(map(self.filling, offsets))
        return [*self.execute(pairs[:1], f"stream.cmd.concurrent {{\n{fills}\n}}"), pairs[1]]

    def swap(self, pairs, depth, counters):
        return pairs[::-1]

    def replace(self, pairs, depth, counters):
        freed = self.free(*pairs[0])
        return [(pairs[0][0], freed) if self.slips(is_wait=False) else self.allocate(), pairs[1]]

    def wait(self, pairs, depth, counters):
        buffer, used = pairs[0]
        ready = self.define(f"stream.timepoint.await {used} => {buffer} : {SIZED}")
        return [(ready, self.define(f"stream.timepoint.immediate => {TIMEPOINT}")), pairs[1]]

    def handed_on(self, pairs):
        (a, used_a), (b, used_b) = pairs
        return [a, b, used_b, used_a] if self.slips() else [a, b, used_a, used_b]

    def region(self, pairs, depth, counters, end="scf.yield"):
        pairs = self.block(pairs, depth - 1, counters)
        self.lines += [f"{end} {', '.join(self.handed_on(pairs))} : {CARRIED}", "}"]

    def loop(self, pairs, depth, counters):
        result, counter, *names = (self.name() for _ in range(6))
        inits = ", ".join(map(" = ".join, zip(names, self.handed_on(pairs), strict=True)))
        upper = self.random.choice(["%n", "%n", "%c3"])
        self.lines.append(
            f"{result}:4 = scf.for {counter} = %c0 to {upper} step %c1"
            f" iter_args({inits}) -> ({CARRIED}) {{"
        )
        self.region(paired(names), depth, [*counters, counter])
        return results_of(result)

    def branch(self, pairs, depth, counters):
        result = self.name()
        self.lines.append(
            f"{result}:4 = scf.if {self.random.choice(['%p', '%q'])} -> ({CARRIED}) {{"
        )
        self.region(pairs, depth, counters)
        self.lines.append("else {")
        self.region(pairs, depth, counters)
        return results_of(result)

    def call(self, pairs, depth, counters):
        callee, result, *names = (self.name() for _ in range(6))
        typed = ", ".join(map(": ".join, zip(names, CARRIED.split(", "), strict=True)))
        caller, self.lines = self.lines, []
        self.lines.append(
            f"util.func private @{callee[1:]}(%n: index, %p: i1, %q: i1, {typed}) -> ({CARRIED}) {{"
        )
        self.constants()
        self.region(paired(names), depth, [], end="util.return")
        self.callees += self.lines
        self.lines = caller
        self.lines.append(
            f"{result}:4 = util.call @{callee[1:]}(%n, %p, %q, {', '.join(self.handed_on(pairs))})"
            f" : (index, i1, i1, {CARRIED}) -> ({CARRIED})"
        )
        return results_of(result)


def paired(names):
    return [(names[0], names[2]), (names[1], names[3])]


def results_of(name):
    return paired([f"{name}#{index}" for index in range(4)])
