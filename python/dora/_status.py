from enum import Enum


class DoraStatus(Enum):
    """What an operator wants to happen after an event."""

    CONTINUE = 0
    STOP = 1
    STOP_ALL = 2
