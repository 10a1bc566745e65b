"""What is measured. A case runs once on a peer and returns its figures."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Callable

from peers import Peer, RunError


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    better: str | None  # "lower" or "higher"; None where a ratio means nothing
    decimals: int = 0


MEDIAN = Metric("median latency", "µs", "lower", 1)
P99 = Metric("99th percentile", "µs", "lower", 1)
LOSS = Metric("lost", "%", None, 2)
RATE = Metric("delivered", "messages/s", "higher")

BACKPRESSURE = {"queue_size": 1000, "queue_policy": "backpressure"}
# Each peer tries every one of these, and its best counts.
QUEUE_SETTINGS: list[dict[str, Any]] = [{}, {"queue_size": 10_000}, BACKPRESSURE]


def pair(sender: str, receiver: str, queue: dict[str, Any]) -> dict[str, Any]:
    """The dataflow of one program that sends `data` to another."""
    source = {"source": "sender/data", **queue}
    return {
        "nodes": [
            {"id": "sender", "path": sender, "outputs": ["data"]},
            {"id": "receiver", "path": receiver, "inputs": {"data": source}},
        ]
    }


def percentile(ordered: list[float], percent: float) -> float:
    """By nearest rank."""
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]


PACED_NODES = pair("send_paced.py", "receive_latencies.py", {})
# A process each, since upstream hosts only one Python operator in a process.
PACED_OPERATORS = {
    "nodes": [
        {
            "id": "sender",
            "operator": {
                "python": "operator_send_paced.py",
                "inputs": {"tick": "dora/timer/millis/1"},
                "outputs": ["data"],
            },
        },
        {
            "id": "receiver",
            "operator": {"python": "operator_latencies.py", "inputs": {"data": "sender/data"}},
        },
    ]
}


def latency(peer: Peer, dataflow: dict[str, Any]) -> dict[Metric, float]:
    report = peer.run(dataflow)
    microseconds = sorted(nanoseconds / 1000 for nanoseconds in report["latencies_ns"])
    if not microseconds:
        raise RunError(f"{peer.name}: no message arrived")
    return {
        MEDIAN: percentile(microseconds, 50),
        P99: percentile(microseconds, 99),
        LOSS: 100 * (1 - len(microseconds) / report["sent"]),
    }


def throughput(peer: Peer, queue: dict[str, Any]) -> dict[Metric, float]:
    report = peer.run(pair("send_flood.py", "receive_count.py", queue))
    if report["received"] < 2:
        raise RunError(f"{peer.name}: too few messages arrived to give a rate")
    return {
        RATE: (report["received"] - 1) / report["seconds"],
        LOSS: 100 * (1 - report["received"] / report["sent"]),
    }


def best_throughput(peer: Peer) -> dict[Metric, float]:
    attempts = [throughput(peer, queue) for queue in QUEUE_SETTINGS]
    return max(attempts, key=lambda figures: figures[RATE])


@dataclass(frozen=True)
class Case:
    title: str
    measure: Callable[[Peer], dict[Metric, float]]


CASES = {
    "latency": Case("Python, 64 B at 1 kHz", lambda peer: latency(peer, PACED_NODES)),
    "operators": Case("Python operators, the same", lambda peer: latency(peer, PACED_OPERATORS)),
    "throughput": Case("Python, 64 B, best queue", best_throughput),
    "backpressure": Case("Python, 64 B, backpressure", lambda peer: throughput(peer, BACKPRESSURE)),
}
