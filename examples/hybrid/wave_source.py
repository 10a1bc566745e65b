"""Sends three waves, each higher than the last."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from dora import DoraStatus


class Operator:
    def __init__(self) -> None:
        self.height = 0

    def on_event(self, event: dict[str, Any], send_output: Callable[..., None]) -> DoraStatus:
        if event["type"] == "INPUT":
            self.height += 1
            wave = self.height * np.sin(np.linspace(0, np.pi, 101))
            send_output("samples", wave.astype(np.float32), {"number": self.height})
        return DoraStatus.STOP if self.height == 3 else DoraStatus.CONTINUE
