"""HAL has the hazards of Stream, and a program may mix the two, so one analysis covers both."""

from pyrepro_opt.lint.checkers.stream import StreamChecker

StreamChecker.cover("hal")
