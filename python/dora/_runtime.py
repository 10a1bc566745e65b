"""The operator host, in the user's own interpreter."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from typing import NoReturn

from . import _native
from ._code import Code
from ._logging import capture_logging, print_record
from ._node import Node
from ._operator import HostedOperator, describe_failure

# Less than the time that a node has to stop.
_THREAD_PATIENCE_S = 5


def _load(listed: list[tuple[int, str, str]]) -> list[HostedOperator] | None:
    """Imports on the main thread, one file at a time, as many libraries expect."""
    operators = []
    for index, operator_id, path in listed:
        try:
            operators.append(HostedOperator(Node._of_operator(index), operator_id, Code(path)))
        except (Exception, SystemExit) as error:
            sys.stderr.write(describe_failure(operator_id, path, error, "cannot load it: "))
    return operators if len(operators) == len(listed) else None


def _run(operators: list[HostedOperator]) -> None:
    """The first gets the calling thread, since windows often need the main one."""
    threads = [threading.Thread(target=operator.run) for operator in operators[1:]]
    for thread in threads:
        thread.start()
    _native.start_host()
    if operators:
        operators[0].run()
    for thread in threads:
        thread.join()


def host() -> bool:
    """Runs this node's operators until all have ended. False if any failed."""
    capture_logging(os.environ.get("DORA_NODE_ID", ""))
    listed = _native.open_host()
    operators = None if listed is None else _load(listed)
    if operators is not None:
        _run(operators)
    natives_succeeded = _native.finish_host()
    return operators is not None and natives_succeeded and not any(o.has_failed for o in operators)


def _other_threads() -> list[threading.Thread]:
    own = (threading.main_thread(), threading.current_thread())
    return [thread for thread in threading.enumerate() if thread not in own]


def _flush_files() -> None:
    """What finalizing the interpreter would have done for them."""
    import contextlib
    import gc
    import io

    for item in gc.get_objects():
        if type(item) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                item.flush()


def main() -> NoReturn:
    """The host as a whole program, which ends even if operators have left threads running."""
    status = 1

    def exit_before_finalizing() -> None:
        """Registered first, so it runs last. Finalizing under a live thread can crash or hang."""
        watchdog.cancel()
        if watchdog.is_alive() and watchdog is not threading.current_thread():
            watchdog.join()
        if _other_threads():
            _flush_files()
            os._exit(status)

    def stop_waiting() -> None:
        names = ", ".join(thread.name for thread in _other_threads() if not thread.daemon)
        if names:
            print_record(
                "", "warn", f"leaving threads behind that outlived their operator: {names}"
            )
            atexit._run_exitfuncs()

    watchdog = threading.Timer(_THREAD_PATIENCE_S, stop_waiting)
    watchdog.daemon = True
    atexit.register(exit_before_finalizing)
    status = 0 if host() else 1
    watchdog.start()
    sys.exit(status)
