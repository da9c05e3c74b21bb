"""Branches, loops and calls. Each function adds one to a block, and gives the values it makes."""

from random_programs.blocks import Block, Index, constant, declared, names, types

MOST_TRIPS = 3


def passed(values):
    return f"{names(values)} : {types(values)}"


def like(block, values):
    return [block.module.tensor(value.size) for value in values]


def some_tensors(block):
    return [block.tensor() for _ in range(block.random.randint(1, 3))]


class Arm(Block):
    """A nested block. It takes `arguments`, and gives tensors of the sizes of `results`."""

    def __init__(self, outer, results, arguments=(), counter=None, is_in_scf=True):
        super().__init__(outer.module, outer, is_in_scf)
        self.arguments, self.counter = arguments, counter
        received = self.receive(arguments)
        self.tensors += received
        self.indices += [counter] if counter else []
        self.grow(self.random.randrange(3))
        self.given = [self.tensor(result.size) for result in results]
        if received and self.random.random() < 0.4:
            self.rotate(received)

    def rotate(self, received):
        """Gives arguments back in each other's places, so that no trip can work in place."""
        for place, (given, other) in enumerate(zip(self.given[1:], received, strict=False), 1):
            if given.size == other.size:
                self.given[place] = other

    def __call__(self, state, contents=(), trip=0):
        state.bind(self.arguments, contents)
        if self.counter:
            state.bind([self.counter], [trip])
        return self.run(state, self.given)


def two_arms(block, is_in_scf):
    """The meaning of a branch. The caller writes its text."""
    condition, results = block.condition(), like(block, some_tensors(block))
    then, otherwise = (Arm(block, results, is_in_scf=is_in_scf) for _ in range(2))
    block.steps.append(
        lambda state: state.bind(results, (then if state[condition] else otherwise)(state))
    )
    return condition, then, otherwise, results


def scf_if(block):
    condition, then, otherwise, results = two_arms(block, is_in_scf=True)
    block.lines += [
        f"{names(results)} = scf.if {condition} -> ({types(results)}) {{",
        *then.lines,
        f"scf.yield {passed(then.given)}",
        "} else {",
        *otherwise.lines,
        f"scf.yield {passed(otherwise.given)}",
        "}",
    ]
    return block.receive(results)


def cf_branch(block):
    condition, then, otherwise, results = two_arms(block, is_in_scf=False)
    label = block.module.name("^b")
    block.lines += [
        f"cf.cond_br {condition}, {label}_then, {label}_else",
        f"{label}_then:",
        *then.lines,
        f"cf.br {label}_end({passed(then.given)})",
        f"{label}_else:",
        *otherwise.lines,
        f"cf.br {label}_end({passed(otherwise.given)})",
        f"{label}_end({declared(results)}):",
    ]
    return block.receive(results)


def assigned(arguments, values):
    return ", ".join(f"{to} = {value}" for to, value in zip(arguments, values, strict=True))


def scf_for(block):
    initial, trips = some_tensors(block), block.index(MOST_TRIPS)
    results, counter = like(block, initial), Index(block.module.name())
    body = Arm(block, results, like(block, initial), counter)
    block.lines += [
        f"{names(results)} = scf.for {counter} = %c0 to {trips} step %c1"
        f" iter_args({assigned(body.arguments, initial)}) -> ({types(results)}) {{",
        *body.lines,
        f"scf.yield {passed(body.given)}",
        "}",
    ]

    def loop(state):
        carried = state.read(initial)
        for trip in range(state[trips]):
            carried = body(state, carried, trip)
        state.bind(results, carried)

    block.steps.append(loop)
    return block.receive(results)


class While:
    """The meaning of a loop whose head decides if its body runs. The caller writes its text."""

    def __init__(self, block, is_in_scf):
        self.initial = some_tensors(block)
        self.results = like(block, self.initial)
        self.head, self.body = (
            Arm(block, self.results, like(block, self.initial), Index(name), is_in_scf)
            for name in (block.module.name(), block.module.name())
        )
        # The limit may come from the device, and differ from trip to trip.
        limit = self.head.index(MOST_TRIPS)
        self.goes_on = self.head.arith("cmpi ult,", self.head.counter, limit, lambda x, y: x < y)
        self.next = Index(self.body.arith("addi", self.body.counter, "%c1", lambda x, y: x + y))
        self.start = [Index(constant(0)), *self.initial]
        block.steps.append(self.run)

    def run(self, state):
        trip, carried = 0, self.head(state, state.read(self.initial))
        while state[self.goes_on]:
            carried = self.body(state, carried, trip)
            trip += 1
            carried = self.head(state, carried, trip)
        state.bind(self.results, carried)


def scf_while(block):
    loop = While(block, is_in_scf=True)
    head, body, carried = loop.head, loop.body, types(loop.start)
    block.lines += [
        f"{block.module.name()}, {names(loop.results)} = scf.while"
        f" ({assigned([head.counter, *head.arguments], loop.start)})"
        f" : ({carried}) -> ({carried}) {{",
        *head.lines,
        f"scf.condition({loop.goes_on}) {passed([head.counter, *head.given])}",
        "} do {",
        f"^bb0({declared([body.counter, *body.arguments])}):",
        *body.lines,
        f"scf.yield {passed([loop.next, *body.given])}",
        "}",
    ]
    return block.receive(loop.results)


def cf_loop(block):
    loop, label = While(block, is_in_scf=False), block.module.name("^b")
    head, body = loop.head, loop.body
    block.lines += [
        f"cf.br {label}_head({passed(loop.start)})",
        f"{label}_head({declared([head.counter, *head.arguments])}):",
        *head.lines,
        f"cf.cond_br {loop.goes_on}, {label}_body({passed([head.counter, *head.given])}),"
        f" {label}_end({passed(head.given)})",
        f"{label}_body({declared([body.counter, *body.arguments])}):",
        *body.lines,
        f"cf.br {label}_head({passed([loop.next, *body.given])})",
        f"{label}_end({declared(loop.results)}):",
    ]
    return block.receive(loop.results)


def call(block):
    callee = block.random.choice(block.module.callees)
    operands = [block.tensor(argument.size) for argument in callee.tensor_arguments]
    operands += [Index("%n"), Index(block.index(63))]
    results = like(block, callee.results)
    block.lines.append(
        f"{names(results)} = util.call {callee.name}({names(operands)})"
        f" : ({types(operands)}) -> ({types(results)})"
    )
    block.steps.append(lambda state: state.bind(results, callee(state, state.read(operands))))
    return block.receive(results)
