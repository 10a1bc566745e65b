"""The examples build by their own `build` lines, and do what they say."""

from __future__ import annotations

import math
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from installing import CHECKOUT, run

REPORT = re.compile(r"ball at \((.+), (.+)\), camera at .*: +(\d+) pixels off centre")


def run_example(name: str, folder: Path) -> str:
    """Runs a copy, built with warnings as errors."""
    copy = folder / name
    shutil.copytree(CHECKOUT / "examples" / name, copy, ignore=shutil.ignore_patterns("build"))
    dora = Path(os.environ.get("DORA_TEST_PREFIX", sys.prefix)) / "bin/dora"
    flags = "-O2 -std=c11 -Wall -Wextra -Wpedantic -Werror"
    return run(dora, "run", copy / "dataflow.yml", VIRTUAL_ENV=sys.prefix, CFLAGS=flags)


def test_the_camera_follows_the_ball(tmp_path: Path) -> None:
    output = run_example("ball-tracking", tmp_path)
    reports = [[int(number) for number in report] for report in REPORT.findall(output)]
    assert len(reports) >= 2, output

    for x, y, _ in reports:
        assert math.hypot(x, y) == pytest.approx(100, abs=2), "the ball keeps to its circle"
    # A camera that stood still would see it 100 pixels off centre throughout.
    assert min(distance for _, _, distance in reports) < 50
