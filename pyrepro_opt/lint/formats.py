"""Findings for other programs to read."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from pyrepro_opt.ir.diagnostics import Diagnostic, plain
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.reports import Stale, place_of
from pyrepro_opt.lint.rules import all_rules
from pyrepro_opt.text.json_text import to_json


def as_json(findings: Sequence[Finding]) -> str:
    def placed(diagnostic: Diagnostic) -> dict[str, object]:
        return dict(zip(("file", "line", "column"), place_of(diagnostic), strict=True))

    records = [
        {
            **placed(each.diagnostic),
            "rule": each.rule.name,
            "severity": each.diagnostic.severity,
            "message": each.diagnostic.message,
            "certain": each.is_certain,
            "notes": [{**placed(note), "message": note.message} for note in each.explained().notes],
        }
        for each in findings
    ]
    return to_json(records, indent=2)


class Compared(NamedTuple):
    """What a baseline says besides the new findings."""

    known: Sequence[Finding]
    stale: Sequence[Stale]


def as_sarif(findings: Sequence[Finding], compared: Compared | None = None) -> str:
    rules = all_rules()
    descriptors = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary()},
            "fullDescription": {"text": rule.reason()},
            "help": {"text": rule.explanation()},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in rules
    ]
    places = {rule.name: index for index, rule in enumerate(rules)}

    def result(rule: str, diagnostic: Diagnostic, state: str) -> dict[str, object]:
        notes = [
            {"id": index, **_sarif_location(note), "message": _sarif_message(note)}
            for index, note in enumerate(diagnostic.notes)
        ]
        return {
            "ruleId": rule,
            **({"ruleIndex": places[rule]} if rule in places else {}),
            "level": "none" if state == "absent" else diagnostic.severity,
            "message": _sarif_message(diagnostic),
            "locations": [_sarif_location(diagnostic)],
            "relatedLocations": notes,
            **({"baselineState": state} if compared else {}),
            **({"suppressions": [{"kind": "external"}] * (state != "new")} if compared else {}),
        }

    results = [result(each.rule.name, each.explained(), "new") for each in findings]
    if compared:
        results += [
            result(each.rule.name, each.explained(), "unchanged") for each in compared.known
        ]
        results += [result(each.rule, each.remark, "absent") for each in compared.stale]
    driver = {"name": "pyrepro-lint", "rules": descriptors}
    log = {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [
            {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
        ],
    }
    return to_json(log, indent=2)


def _sarif_message(diagnostic: Diagnostic) -> dict[str, str]:
    """Brackets would make a link, and braces a placeholder."""
    text = re.sub(r"[][\\]", r"\\\g<0>", diagnostic.message)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _sarif_location(diagnostic: Diagnostic) -> dict[str, object]:
    file, line, column = place_of(diagnostic)
    if not file:
        return {}
    path = Path(file)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    region = {"startLine": max(line, 1), "startColumn": max(column, 1)}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def as_github(findings: Sequence[Finding]) -> str:
    """Workflow commands, which GitHub Actions shows beside the lines of a pull request."""

    def escaped(text: str, more: str = "") -> str:
        return re.sub(f"[%\n{more}]", lambda match: f"%{ord(match[0]):02X}", plain(text))

    lines = []
    for each in findings:
        diagnostic = each.explained()
        file, line, column = place_of(diagnostic)
        place = f"file={escaped(file, ':,')},line={line},col={column}"
        message = escaped("\n".join([diagnostic.message, *map(str, diagnostic.notes)]))
        lines.append(f"::{diagnostic.severity} {place},title={each.rule.name}::{message}\n")
    return "".join(lines)
