"""The runtimes that are compared, and how a dataflow is run on one."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROGRAMS = Path(__file__).resolve().parent / "programs"
TIME_LIMIT_SECONDS = 120


class RunError(Exception):
    """A run gave no figures."""


def isolated(command: list[str]) -> list[str]:
    """Gives a command a network of its own with only loopback, and process ids of its own.

    Upstream scouts for peers by multicast, and must not find a robot on the real network. The
    process namespace ends every node with the command, should we have to kill it.
    """
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    namespaces = ["--net", "--pid", "--mount-proc", "--kill-child"]
    script = 'ip link set lo up && "$@"'
    return ["unshare", *as_root, *namespaces, "sh", "-c", script, "sh", *command]


@dataclass(frozen=True)
class Peer:
    """A runtime, installed in a virtual environment."""

    name: str
    venv: Path

    def run(self, dataflow: dict[str, Any]) -> dict[str, Any]:
        """Runs a dataflow of the programs, and merges the JSON files that they leave."""
        with tempfile.TemporaryDirectory(prefix="dora-bench-") as temporary:
            folder = Path(temporary)
            for program in PROGRAMS.glob("*.py"):
                shutil.copy(program, folder)
            (folder / "dataflow.yml").write_text(json.dumps(dataflow))
            self._run_in(folder)
            reports = [json.loads(path.read_text()) for path in folder.glob("*.json")]
        return {key: value for report in reports for key, value in report.items()}

    def _run_in(self, folder: Path) -> None:
        programs = self.venv.resolve() / "bin"
        environment = {
            **os.environ,
            "VIRTUAL_ENV": str(programs.parent),
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "DORA_RUNTIME_DIR": str(folder / "runtime"),
        }
        environment.pop("PYTHONPATH", None)
        try:
            subprocess.run(
                isolated([str(programs / "dora"), "run", "dataflow.yml"]),
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=TIME_LIMIT_SECONDS,
                check=True,
            )
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            output = (error.stdout or b"").decode(errors="replace")[-4000:]
            raise RunError(f"{self.name}: {error}\n{output}") from error
