"""Running a dataflow, or a node's operators, from Python."""

from __future__ import annotations

import math
import os
import sys


def start_runtime() -> None:
    """Host the operators of the node that this process was started for, until all have ended."""
    from ._runtime import host

    if not host():
        raise RuntimeError("the operators could not be run; the reason is above")


def _find_command() -> str:
    """The command of this installation: in the `bin` of some folder above this package."""
    import shutil
    from pathlib import Path

    own = os.pathsep.join(str(folder / "bin") for folder in Path(__file__).resolve().parents)
    command = shutil.which("dora-c", path=own) or shutil.which("dora-c")
    if command is None:
        raise RuntimeError("cannot find the `dora-c` command; put its folder on PATH")
    return command


def _environment() -> dict[str, str]:
    """The caller's virtual environment counts as active, whether or not a shell activated it."""
    environment = dict(os.environ)
    if sys.prefix != sys.base_prefix:
        environment["VIRTUAL_ENV"] = sys.prefix
    return environment


def run(
    dataflow_path: str | os.PathLike[str], uv: bool | None = None, stop_after: float | None = None
) -> None:
    """Build and run a dataflow, as `dora run` does, and return when it has ended.

    `stop_after` is in seconds. Raises RuntimeError if the dataflow fails. Ctrl-C stops the
    dataflow, a second one kills it, and KeyboardInterrupt is raised once it has ended.
    """
    import subprocess

    command = [_find_command(), "run", "--stop-with-stdin", *(["--uv"] if uv else [])]
    if stop_after is not None:
        if not 0 <= stop_after < math.inf:
            raise ValueError(f"stop_after must be a finite number of seconds, not {stop_after!r}")
        command.append(f"--stop-after={stop_after:.9f}")
    command += ["--", os.fspath(dataflow_path)]

    # In a session of its own it gets each Ctrl-C once, from here. The pipe ends if we do.
    interrupt = None
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env=_environment(), start_new_session=True
    ) as process:
        while process.returncode is None:
            try:
                process.wait()
            except KeyboardInterrupt as error:
                interrupt = error
                process.terminate()
    if interrupt:
        raise interrupt
    if process.returncode != 0:
        raise RuntimeError(f"the dataflow {os.fspath(dataflow_path)} failed; its report is above")
