"""The CPU time of `pyrepro-compile` beside plain `iree-compile`, with all child processes.

Usage: compiling.py PEERS [MODEL...], where PEERS is the environment of requirements.txt.
"""

import os
import sys
import tempfile
from pathlib import Path

from programs import models
from speed import Command, compare_on


def main() -> None:
    peers, chosen = Path(sys.argv[1]), sys.argv[2:]
    os.environ["PATH"] += f"{os.pathsep}{peers / 'bin'}"
    print(
        "| Work | pyrepro-compile | Peer | Its cost | Time, ours / theirs |\n|---|---|---|---|---|"
    )
    for name, text in models("exported").items():
        if name in (chosen or [name]):
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, "flow.mlir")).write_text(text)
                flags: Command = ["--compile-from=flow", "-o", Path(folder, "model.vmfb")]
                theirs: Command = [peers / "bin/iree-compile", *flags]
                work = f"Compile {name} from Flow"
                compare_on(work, str(path), ["pyrepro-compile", *flags], theirs, "iree-compile")


if __name__ == "__main__":
    main()
