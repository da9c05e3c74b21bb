"""JSON that a strict reader takes, whatever bytes the names in it had."""

import json
import re

_WELL_FORMED_OR_LONE = re.compile(r"(\\\\|\\ud[89ab]..\\u....)|\\udc..")


def to_json(value: object, indent: int | None = None) -> str:
    """In ASCII. A byte that is not UTF-8 would be half a surrogate pair, so it becomes U+FFFD."""
    text = json.dumps(value, indent=indent)
    return _WELL_FORMED_OR_LONE.sub(lambda match: match[1] or r"\ufffd", text) + "\n"
