"""The two ways in which FileCheck cannot do its job."""


class CallError(Exception):
    """FileCheck was given wrong options."""


class PatternError(Exception):
    """A check is ill-formed, or has no meaning with the values that its variables have."""
