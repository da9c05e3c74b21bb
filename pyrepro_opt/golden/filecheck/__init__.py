"""What `FileCheck` means in a RUN line: a matcher that gives the verdicts of LLVM's.

LLVM's matches bytes, so all text in this package has one character for each byte of UTF-8.
"""
