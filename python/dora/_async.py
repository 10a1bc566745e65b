"""Waiting for a node in asyncio."""

from __future__ import annotations

import asyncio
import math
from typing import Any

from ._native import NodeBase

# A loop has one callback for each descriptor, which all the tasks that wait on it share.
_waiters: dict[tuple[asyncio.AbstractEventLoop, int], set[asyncio.Future[None]]] = {}


def _wake(*futures: asyncio.Future[None]) -> None:
    for future in futures:
        if not future.done():
            future.set_result(None)


async def _readable(descriptor: int, deadline: float | None) -> None:
    loop = asyncio.get_running_loop()
    future: asyncio.Future[None] = loop.create_future()
    waiters = _waiters.setdefault((loop, descriptor), set())
    if not waiters:
        loop.add_reader(descriptor, lambda: _wake(*waiters))
    waiters.add(future)
    timer = None if deadline is None else loop.call_at(deadline, _wake, future)
    try:
        await future
    finally:
        if timer:
            timer.cancel()
        waiters.remove(future)
        if not waiters:
            del _waiters[loop, descriptor]
            loop.remove_reader(descriptor)


async def receive(node: NodeBase, timeout: float | None) -> dict[str, Any] | None:
    """An event is taken only after the last await, so cancelling never loses one."""
    if timeout is not None and not 0 <= timeout < math.inf:
        return node.next(timeout)  # Raises the same error.
    loop = asyncio.get_running_loop()
    deadline = None if timeout is None else loop.time() + timeout
    descriptor = node.fileno()
    await asyncio.sleep(0)  # A busy input must not starve the loop's other tasks.
    while True:
        event = node._poll()
        if event is not False:
            return event
        if deadline is not None and loop.time() >= deadline:
            return node.next(0)
        await _readable(descriptor, deadline)
