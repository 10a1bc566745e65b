"""Notes how long each message took, from before its send until the callback has its array."""

from __future__ import annotations

import json
import struct
import time
from pathlib import Path
from typing import Any

from dora import DoraStatus

MESSAGE = struct.Struct("<qq48x")


class Operator:
    def __init__(self) -> None:
        self.latencies_ns: list[int] = []

    def on_event(self, event: dict[str, Any], _send: object) -> DoraStatus:
        if event["type"] == "INPUT":
            array = event["value"]
            held = time.monotonic_ns()
            number, sent = MESSAGE.unpack_from(array.buffers()[1], array.offset)
            if number >= 0:
                self.latencies_ns.append(held - sent)
        else:
            Path("receiver.json").write_text(json.dumps({"latencies_ns": self.latencies_ns}))
        return DoraStatus.CONTINUE
