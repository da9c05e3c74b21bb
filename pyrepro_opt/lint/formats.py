"""Findings for other programs to read."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

from pyrepro_opt.ir.diagnostics import Diagnostic, plain
from pyrepro_opt.lint.findings import Finding
from pyrepro_opt.lint.reports import place_of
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


def as_sarif(findings: Sequence[Finding]) -> str:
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
    results = [
        {
            "ruleId": each.rule.name,
            "ruleIndex": rules.index(each.rule),
            "level": each.diagnostic.severity,
            "message": _sarif_message(each.diagnostic),
            "locations": [_sarif_location(each.diagnostic)],
            "relatedLocations": [
                {"id": index, **_sarif_location(note), "message": _sarif_message(note)}
                for index, note in enumerate(each.explained().notes)
            ],
        }
        for each in findings
    ]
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


FORMATS: dict[str, Callable[[Sequence[Finding]], str]] = {
    "json": as_json,
    "sarif": as_sarif,
    "github": as_github,
}
