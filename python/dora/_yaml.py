"""Writes plain data as YAML that every reader takes the same way, be it of version 1.1 or 1.2."""

from __future__ import annotations

import math
import os
import re
from typing import Any, Iterator, Mapping

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_./-]*")
_NOT_TEXT = {"y", "yes", "n", "no", "true", "false", "on", "off", "null", "inf", "infinity", "nan"}
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def _escape(character: str) -> str:
    if "\ud800" <= character <= "\udfff":
        raise ValueError(f"a dataflow file is UTF-8, which has no {character!r}")
    if character in _ESCAPES:
        return _ESCAPES[character]
    return character if character.isprintable() else f"\\U{ord(character):08x}"


def _text(text: str) -> str:
    escaped = "".join(map(_escape, text))
    is_plain = _WORD.fullmatch(escaped) and escaped.lower() not in _NOT_TEXT
    return escaped if is_plain else f'"{escaped}"'


def _float(number: float) -> str:
    if not math.isfinite(number):
        return repr(number).replace("inf", ".inf").replace("nan", ".nan")
    digits = repr(number)
    return digits if "." in digits else digits.replace("e", ".0e")


def _scalar(value: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return _float(float(value))
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, os.PathLike):
        return _text(os.fsdecode(value))
    raise TypeError(
        f"a dataflow file cannot hold {value!r}; use text, numbers, bools, paths, lists and dicts"
    )


def _is_block(value: object) -> bool:
    return isinstance(value, (Mapping, list, tuple)) and len(value) > 0


def _inline(value: object) -> str:
    if isinstance(value, Mapping):
        return "{}"
    return "[]" if isinstance(value, (list, tuple)) else _scalar(value)


def _lines(value: Any) -> Iterator[str]:
    if not _is_block(value):
        yield _inline(value)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if _is_block(item):
                yield f"{_scalar(key)}:"
                yield from (f"  {line}" for line in _lines(item))
            else:
                yield f"{_scalar(key)}: {_inline(item)}"
    else:
        for item in value:
            for index, line in enumerate(_lines(item)):
                yield f"  {line}" if index else f"- {line}"


def dump(value: object) -> str:
    return "".join(f"{line}\n" for line in _lines(value))
