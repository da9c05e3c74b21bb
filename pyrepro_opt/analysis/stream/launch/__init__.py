"""What each `stream.cmd.dispatch` hands its kernel, by XLA's rules for kernel arguments.

`table` collects the slices and numbers of every path to a dispatch, and `signature` reads what
the kernel makes of them. From both, `arguments` fills in the `records`, and `faults` finds what
the linter reports.
"""
