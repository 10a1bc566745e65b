"""Counts three ticks, and stops."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from dora import DoraStatus


class Operator:
    def __init__(self) -> None:
        self.count = 0

    def on_event(self, event: dict[str, Any], send_output: Callable[..., None]) -> DoraStatus:
        if event["type"] == "INPUT":
            self.count += 1
            send_output("number", np.array([self.count]))
        return DoraStatus.STOP if self.count == 3 else DoraStatus.CONTINUE
