import subprocess
import sys

MADE_BY_ITS_CONSTRUCTOR = """
from pyrepro_opt.dialects.util.values import OptimizationBarrier
from pyrepro_opt.ir.graph import Block
from pyrepro_opt.ir.types import INDEX

(value,) = Block([INDEX]).arguments
print(OptimizationBarrier([value], [INDEX]).inputs == (value,))
"""


def test_an_op_that_nothing_has_read_or_built_has_its_fields():
    done = subprocess.run([sys.executable, "-c", MADE_BY_ITS_CONSTRUCTOR], capture_output=True)
    assert done.stdout.split() == [b"True"], done.stderr
