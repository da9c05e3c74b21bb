"""Random calls of FileCheck, to hold our matcher against LLVM's.

The checks are made from the output and then spoiled a little, so that many pass and many nearly do.
Usage: random_checks.py FIRST_SEED COUNT
"""

import random
import re
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import vendors

from pyrepro_opt.golden.filecheck.directives import ScriptError, canonical, read_script
from pyrepro_opt.golden.filecheck.errors import CallError
from pyrepro_opt.golden.filecheck.options import parse_options
from pyrepro_opt.golden.filecheck.pattern import Span
from pyrepro_opt.golden.filecheck.verdict import judge

WORDS = re.findall(
    r"\S+", "a b ab abb aa A f1 f2 x_y 0 1 2 3 10 007 -4 0x1f 1F %0 %1 %10 , ( ) [ ] [[ }} . * é"
)
SWITCHES = (
    "--enable-var-scope", "--match-full-lines", "--strict-whitespace", "--ignore-case",
    "--allow-empty", "--allow-unused-prefixes", "-allow-deprecated-dag-overlap",
    "--allow-unused-prefixes=false", "-DX=a", "-D$G=b", "-D#N=2", "-D#%x,$H=30+1", "-DY=a.",
    "--implicit-check-not=b", "--implicit-check-not={{[0-9]}}", "--implicit-check-not=[[X]]",
    "--comment-prefixes=NOTE", "--check-prefixes=CHECK,B", "--check-prefix=CHECK",
)  # fmt: skip
WRONG_SWITCHES = (
    "--check-prefixes=CHECK,CHECK", "--check-prefix=COM", "--check-prefixes=CHECK,", "-DX", "-D=1",
    "--check-prefix=A,B", "-D1=1", "-D#N=M", "-D#X=1", "--nothing",
    "--check-prefixes=CHECK,CHECK-B", "--dump-input=maybe", "--implicit-check-not=[[@LINE]]",
)  # fmt: skip
ODD_DIRECTIVES = (
    "CHECK-DAG-NOT:", "CHECK-NOT-NEXT:", "CHECK_NEXT:", "CHECK-COUNT-0:", "CHECK-COUNT-x:",
    "CHECK-COUNT-2", "CHECK-COUNT:", "CHECK :", "XCHECK:", "-CHECK:", "CHECK-NXT:", "check:",
    "COM: CHECK:", "RUN: CHECK:", "NOTE: CHECK:", "COM-NEXT: CHECK:", "XCOM: CHECK:", "B:",
    "B-NEXT:", "CHECK-B:", "CHECK{LITERAL}:", "CHECK-NOT{ LITERAL,LITERAL }:", "CHECK{}:",
    "CHECK-COUNT-2{LITERAL}:", "CHECK-COUNT-2{X}:", "CHECK CHECK:", "CHECK: CHECK:", "CHECK-EMPTY:",
    "CHECK_DAG-NOT:", "CHECK_COUNT-1:", "CHECK-LABEL-NOT:", "CHECK-NEXT:", "CHECK-SAME:",
)  # fmt: skip
ATOMS = (
    "a", "b", "ab", ".", ".", " ", "1", "%", "[ab]", "[^a]", "[^ ]", "[0-9]", "[a-f0-9]",
    "[a-]", "[[:space:]]", "[[:alpha:]]", "[[:punct:]]", "[^[:digit:]]", "[[:upper:]_]", r"\.",
    r"\d", r"[\d]", r"\[", "()", "[[.a.]-c]", "[[=a=]]",
)  # fmt: skip
WILDCARDS = (
    ".*",
    ".+",
    "[^ ]+",
    "[^ ]*",
    ".|..|...",
    "[]a-z]+",
    "(.|[[:space:]])*",
    "[[:graph:]]+",
    ".?.?.?",
)
FORMATS = ("", "", "", "%u,", "%d,", "%x,", "%X,", "%#x,", "%.3u,", "%.2,", "%.2d, ", "%#.3x,")


class Call(NamedTuple):
    flags: list[str]
    checks: bytes
    output: bytes


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.noise = self.random.choice([0, 0, 0.03, 0.1])
        self.words = self.random.sample(WORDS, self.random.choice([2, 4, 8, 20]))
        self.strings, self.numbers = {}, {}

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def call(self):
        kind = self.pick(self.file, self.file, self.file, self.one_regex, self.one_number)
        flags, checks, output = kind()
        newline = self.pick("\n", "\n", "\n", "\r\n")
        return Call(flags, *(text.replace("\n", newline).encode() for text in (checks, output)))

    def file(self):
        flags = self.random.sample(SWITCHES, self.pick(0, 0, 1, 1, 2, 3))
        if self.chance(self.noise):
            flags.append(self.pick(*WRONG_SWITCHES))
        # Against its manual, LLVM 19 does not forget a number at each label.
        self.has_numbers = "--enable-var-scope" not in flags
        lines = [
            self.random.choices(self.words, k=self.pick(0, 1, 2, 3, 5))
            for _ in range(self.pick(0, 1, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8))
        ]
        checks = [check for line in lines for check in self.checks_of(line)]
        if len(checks) > 1 and self.chance(0.3):
            index = self.random.randrange(len(checks) - 1)
            checks[index : index + 2] = checks[index + 1], checks[index]
        if not self.chance(self.noise):
            checks.insert(0, "CHECK: start")
            lines.insert(0, ["start"])
        blank = self.pick(" ", " ", " ", " ", "  ", "\t")
        output = "".join(self.pick("", "", "", " ") + blank.join(line) + "\n" for line in lines)
        if self.chance(0.2):
            output = output[:-1]
        if self.chance(self.noise):
            output = output.replace(" ", "\r", 1)
        return flags, "".join(f"// {self.spoiled(check)}\n" for check in checks), output

    def checks_of(self, words):
        if self.chance(0.12):
            yield f"CHECK-NOT: {self.pattern(self.random.choices(WORDS, k=1), defines=False)}"
        if self.chance(self.noise * 2):
            yield f"{self.pick(*ODD_DIRECTIVES)} {self.pick(*self.words)}"
        if self.chance(0.05):
            return
        if not words:
            yield "CHECK-EMPTY:"
            return
        suffix = self.pick("", "", "-NEXT", "-NEXT", "-DAG", "-DAG", "-LABEL", "-COUNT-2")
        if suffix == "-DAG":
            for word in self.random.sample(words, len(words)):
                yield f"CHECK-DAG: {self.pattern([word])}"
        elif suffix == "-COUNT-2":
            yield f"CHECK-COUNT-{words.count(words[0])}: {self.pattern(words[:1])}"
        elif self.chance(0.1) or (suffix == "-LABEL" and not self.chance(self.noise)):
            yield f"CHECK{suffix}{self.pick('', '{LITERAL}')}:{self.pick(' ', '')}{' '.join(words)}"
        else:
            cut = self.random.randint(1, len(words))
            yield f"CHECK{suffix}:{self.pick(' ', '', '  ')}{self.pattern(words[:cut])}"
            if words[cut:] and self.chance(0.6):
                yield f"CHECK-SAME: {self.pattern(words[cut:])}"

    def pattern(self, words, defines=True):
        return " ".join(self.piece(word, defines) for word in words)

    def piece(self, word, defines):
        names = [name for name, text in self.strings.items() if text == word]
        if names and self.chance(0.7):
            return f"[[{self.pick(*names)}]]"
        if word.isdigit() and self.has_numbers and self.chance(0.7):
            name = self.pick("N", "M")
            if name in self.numbers and self.chance(0.7):
                return f"[[#{name}{int(word) - self.numbers[name]:+}]]"
            self.numbers[name] = int(word)
            return f"[[#{name}:]]"
        if defines and self.chance(0.25):
            self.strings[name := self.pick("X", "Y", "$G")] = word
            return f"[[{name}:{self.pick(*WILDCARDS[:5])}]]"
        if self.chance(0.1) or word == "[[":
            return "{{" + self.pick(*WILDCARDS) + "}}"
        return (
            self.pick("[[X]]", "[[@LINE]]", "{{^}}", "{{$}}") if self.chance(self.noise) else word
        )

    def spoiled(self, text):
        if not self.chance(self.noise):
            return text
        at = self.random.randrange(len(text) + 1)
        return text[:at] + self.pick("", *"[]{}()|*+:,-#$^ 0\\") + text[at + self.pick(0, 1) :]

    def regex(self, depth):
        parts = []
        for _ in range(self.pick(1, 1, 2, 3)):
            atom = f"({self.regex(depth - 1)})" if depth and self.chance(0.3) else self.pick(*ATOMS)
            parts.append(atom + self.pick("", "", "*", "*", "+", "?", "?", "{2}()", "{0,2}()"))
        return "".join(parts) + (f"|{self.regex(0)}" if self.chance(0.25) else "")

    def one_regex(self):
        """LLVM passes this only if it captures the very text that we do."""
        letters = self.pick("ab", "ab 1", "aAb1%.[ \n", "a\n")
        text = "".join(self.random.choices(letters, k=self.random.randint(1, 7)))
        first, second = (self.spoiled(self.regex(2)) for _ in range(2))
        anchor = self.pick("^", "$", "[[:<:]]", "[[:>:]]", "(^|a)", "($|a)")
        middle = self.pick("", "", "{{" + anchor + "}}", "{{" + self.regex(1) + "}}")
        flags = self.pick([], [], ["--ignore-case"])
        check, output = f"CHECK: [[X:{first}]]{middle}[[Y:{second}]]\n", f"{text}#"
        values = {"X": "", "Y": ""}
        with suppress(ScriptError):
            script = read_script(check.encode(), parse_options(["checks", *flags]))
            output = canonical(output, parse_options(["checks"]))
            script.checks[0].pattern.find(output, Span(0, len(output)), values)
        checks = check + "CHECK-LABEL: #\nCHECK: <[[X]]|[[Y]]>\n"
        return flags, checks, f"{output}<{values['X']}|{values['Y']}>"

    def expression(self, depth):
        if depth and self.chance(0.6):
            left, right = self.expression(depth - 1), self.expression(depth - 1)
            function = self.pick("add", "sub", "mul", "div", "min", "max")
            return self.pick(
                f"{left}+{right}", f"{left} - ({right})", f"{function}({left}, {right})"
            )
        return self.pick("N", "N", "M", "@LINE", "0", "1", "2", "-3", "0x10", "010", str(2**64))

    def one_number(self):
        """The output has many small numbers, each in one format."""
        forms = ("{}", "{}", "{:x}", "{:X}", "{:#x}", "{:03}", "{:#05x}")
        first, second = self.pick(0, 1, 7, 12, 31, -2), self.pick(1, 2, 10, 255)
        output = f"<{self.pick(*forms).format(first)}> <{self.pick(*forms).format(second)}>\n"
        form = self.pick(*forms)
        output += "".join(f"<{form.format(n)}>" for n in range(-20, 40) if self.chance(0.8))
        define = self.pick("", "", "", "K:", "N:")
        block = f"{self.pick(*FORMATS)}{define}{self.pick('', '', ' == ')}{self.expression(2)}"
        checks = (
            f"CHECK: <[[#{self.pick(*FORMATS)}N:]]>\nCHECK: <[[#{self.pick(*FORMATS)} M :]]>\n"
            f"CHECK{self.pick('', '', '-NOT')}: <[[#{self.spoiled(block)}]]>\n"
            + self.pick("", "", "CHECK: <[[#K+1]]>", "CHECK: <[[@LINE+30]]>", "CHECK: [[#]]")
        )
        return [], checks, output


def our_status(call):
    try:
        return judge(parse_options(["checks", *call.flags]), call.checks, call.output).status
    except CallError:
        return 1


def llvm_status(call, folder):
    (folder / "checks").write_bytes(call.checks)
    return vendors.file_check(folder / "checks", call.output, *call.flags).returncode


def compare(seeds, folder):
    """How often LLVM gave each status, and the calls for which our verdict is another."""
    statuses, differences = Counter(), {}
    for seed in seeds:
        call = Generator(seed).call()
        status = llvm_status(call, folder)
        statuses[status] += 1
        if (status == 0) != (our_status(call) == 0):
            differences[seed] = (status, call)
    return statuses, differences


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        statuses, differences = compare(range(first, first + count), Path(scratch))
    for seed, (status, call) in differences.items():
        print(f"seed {seed}: LLVM exits with {status} for {call}")
    print(f"{len(differences)} verdicts differ. LLVM's exit statuses: {dict(statuses)}")
    sys.exit(bool(differences))
