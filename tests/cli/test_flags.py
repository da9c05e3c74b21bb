"""The ways to spell a flag."""

import pytest

from pyrepro_opt.cli import reduce
from pyrepro_opt.cli.flags import read_flags


@pytest.mark.parametrize(
    "spelled", ["-o a=b", "-o=a=b", "-oa=b", "--output a=b", "--output=a=b", "-output=a=b"]
)
def test_a_value_follows_in_any_way(spelled):
    words = iter(["foo", "-j4", *spelled.split(), "-", "--", "-j5"])
    given, others = read_flags(reduce.main.flags, words, can_glue=True)
    assert (given["output"], given["jobs"]) == ("a=b", 4)
    assert (others, list(words)) == (["foo", "-"], ["-j5"])
