"""Ascend's HIVM: work on the pipes of an AI core, ordered by flags and barriers."""
