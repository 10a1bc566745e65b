"""Sends 64 bytes on each tick: a number, and the time just before the send."""

from __future__ import annotations

import json
import struct
import time
from pathlib import Path
from typing import Any, Callable

from dora import DoraStatus

MESSAGE = struct.Struct("<qq48x")
WARM_UP = 500
COUNT = 3000
# Upstream can lose what is in flight when its sender ends.
COOL_DOWN = 300


class Operator:
    def __init__(self) -> None:
        self.number = -WARM_UP

    def on_event(self, _event: dict[str, Any], send: Callable[[str, bytes], None]) -> DoraStatus:
        if self.number < COUNT:
            send("data", MESSAGE.pack(self.number, time.monotonic_ns()))
        self.number += 1
        if self.number < COUNT + COOL_DOWN:
            return DoraStatus.CONTINUE
        Path("sender.json").write_text(json.dumps({"sent": COUNT}))
        return DoraStatus.STOP
