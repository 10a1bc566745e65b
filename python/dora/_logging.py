"""Log records that keep their level, from `Node.log` and from the `logging` module."""

from __future__ import annotations

import functools
import logging
from typing import Any, Mapping

from . import _native

_LARGEST_FIELDS_BYTES = 60 * 1024
_LEVELS = (
    (logging.ERROR, "error"),
    (logging.WARNING, "warn"),
    (logging.INFO, "info"),
    (logging.DEBUG, "debug"),
)


def print_record(
    node_id: str,
    level: str,
    message: str,
    target: str | None = None,
    fields: Mapping[str, str] | None = None,
) -> None:
    import json

    members = "" if target is None else ',"target":' + json.dumps(_valid(target))
    if fields:
        text = json.dumps({_valid(key): _valid(value) for key, value in fields.items()})
        fits = len(text) <= _LARGEST_FIELDS_BYTES
        members += ',"fields":' + text if fits else ',"fields_dropped":true'
    _native.print_record(node_id, level, _valid(message).encode(), members)


def _valid(value: object) -> str:
    """A file name that is not UTF-8 leaves lone surrogates in a str."""
    return str(value).encode(errors="backslashreplace").decode()


class HostHandler(logging.Handler):
    """Passes records to dora's log."""

    node_id = ""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print_record(
                self.node_id,
                next((name for least, name in _LEVELS if record.levelno >= least), "trace"),
                self.format(record),
                None if record.name == "root" else record.name,
                {"file": record.pathname, "line": str(record.lineno)},
            )
        except Exception:  # A handler must not raise.
            self.handleError(record)


def capture_logging(node_id: str) -> None:
    """Makes dora's log the default destination. One that the program chose stays its choice."""
    if hasattr(logging, "HostHandler"):
        return
    HostHandler.node_id = node_id
    configure = logging.basicConfig

    @functools.wraps(configure)
    def basic_config(**settings: Any) -> None:
        if not settings.keys() & {"handlers", "stream", "filename"}:
            settings["handlers"] = [HostHandler()]
            if "style" not in settings:
                settings.setdefault("format", "%(message)s")
        if logging.root.level == logging.WARNING:
            settings.setdefault("level", logging.INFO)
        configure(**settings)

    vars(logging).update(
        HostHandler=HostHandler, basicConfig=basic_config, lastResort=HostHandler(logging.WARNING)
    )
