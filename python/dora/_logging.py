"""Log records that keep their level, from `Node.log` and from the `logging` module."""

from __future__ import annotations

import functools
import logging
import sys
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


def _replace_console_handlers() -> None:
    """What goes to the console ends up in dora's log anyway, but without its level."""
    for handler in list(logging.root.handlers):
        if type(handler) is logging.StreamHandler and handler.stream in (sys.stdout, sys.stderr):
            host = HostHandler(handler.level)
            host.filters = handler.filters
            if handler.formatter and handler.formatter._fmt != logging.BASIC_FORMAT:
                host.formatter = handler.formatter
            logging.root.removeHandler(handler)
            logging.root.addHandler(host)


def capture_logging(node_id: str) -> None:
    """Puts dora's log in the place of the console. Files and other handlers stay as they are."""
    if hasattr(logging, "HostHandler"):
        return
    HostHandler.node_id = node_id
    configure = logging.basicConfig

    @functools.wraps(configure)
    def basic_config(**settings: Any) -> None:
        if logging.root.level == logging.WARNING:
            settings.setdefault("level", logging.INFO)
        configure(**settings)
        _replace_console_handlers()

    _replace_console_handlers()
    vars(logging).update(
        HostHandler=HostHandler, basicConfig=basic_config, lastResort=HostHandler(logging.WARNING)
    )
