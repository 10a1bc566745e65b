"""Prints the running total of its inputs."""

from __future__ import annotations

from typing import Any


class Operator:
    def __init__(self) -> None:
        self.total = 0

    def on_event(self, event: dict[str, Any], _send_output: object) -> None:
        if event["type"] == "INPUT":
            self.total += event["value"][0].as_py()
            print("total:", self.total)
