"""Writing a result over a file that the user cares about."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

__all__ = ["write_atomically"]


def write_atomically(path: str | os.PathLike[str], data: bytes | Iterable[bytes]) -> None:
    """Gives `path` all of `data`, or raises `OSError` and leaves it as it was.

    An existing file keeps its mode, and a symlink stays a symlink. What is not a regular file,
    such as a pipe or /dev/null, cannot be replaced and is written to directly.
    """
    chunks = [data] if isinstance(data, bytes) else data
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    target = Path(path).resolve()
    # Not tempfile: its files are private, and a new file should get the mode that umask gives.
    temporary = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        if mode is not None and not stat.S_ISREG(mode):
            with open(path, "wb") as file:
                file.writelines(chunks)
            return
        with temporary.open("xb") as file:
            if mode is not None:
                temporary.chmod(stat.S_IMODE(mode))
            file.writelines(chunks)
            if mode is not None:  # Else a crash of the machine could lose both versions.
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if temporary.exists():
            temporary.unlink()
