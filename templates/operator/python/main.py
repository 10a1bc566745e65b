"""Counts ticks and sends the count, up to three."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from dora import DoraStatus

LAST_COUNT = 3


class Operator:
    def __init__(self) -> None:
        self.count = 0

    def on_event(self, event: dict[str, Any], send_output: Callable[..., None]) -> DoraStatus:
        if event["type"] == "INPUT" and event["id"] == "tick":
            self.count += 1
            print("count", self.count)
            send_output("count", np.array([self.count], np.int64))
        return DoraStatus.CONTINUE if self.count < LAST_COUNT else DoraStatus.STOP
