"""Runs the same programs on dora-c and on its peers, and prints the figures side by side."""

from __future__ import annotations

import argparse
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from cases import CASES, Case, Metric
from peers import Peer, RunError


def measure(case: Case, peers: list[Peer], rounds: int) -> dict[Metric, list[float]]:
    """Gives each metric's median over the rounds, for each peer.

    The peers take turns, and take turns to go first, so that a busy spell hurts them alike.
    """
    samples: dict[Metric, dict[Peer, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number in range(rounds):
        print(f"{case.title}: round {number + 1} of {rounds}", file=sys.stderr)
        first = number % len(peers)
        for peer in peers[first:] + peers[:first]:
            for metric, value in case.measure(peer).items():
                samples[metric][peer].append(value)
    return {
        metric: [statistics.median(values[peer]) for peer in peers]
        for metric, values in samples.items()
    }


def advantage(metric: Metric, ours: float, theirs: float) -> str:
    """How many times better we are; below 1, the peer wins."""
    if metric.better is None:
        return ""
    return f"{theirs / ours if metric.better == 'lower' else ours / theirs:.1f}x"


def row(case: Case, metric: Metric, values: list[float]) -> list[str]:
    ours, *others = values
    return [
        case.title,
        f"{metric.name} ({metric.unit})",
        *(f"{value:,.{metric.decimals}f}" for value in values),
        *(advantage(metric, ours, theirs) for theirs in others),
    ]


def print_table(rows: list[list[str]]) -> None:
    """Two columns of text, and then numbers."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    for cells in rows:
        text = [cell.ljust(width) for cell, width in zip(cells[:2], widths)]
        numbers = [cell.rjust(width) for cell, width in zip(cells[2:], widths[2:])]
        print("  ".join(text + numbers).rstrip())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ours", type=Path, required=True, help="dora-c's virtual environment")
    parser.add_argument("--upstream", type=Path, required=True, help="that of dora-rs")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--case", action="append", choices=CASES, help="by default, all")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    peers = [Peer("dora-c", arguments.ours), Peer("dora-rs", arguments.upstream)]
    names = [peer.name for peer in peers]
    rows = [["", "", *names, *(f"against {name}" for name in names[1:])]]
    for name in arguments.case or CASES:
        case = CASES[name]
        figures = measure(case, peers, arguments.rounds)
        rows += [row(case, metric, values) for metric, values in figures.items()]

    print(f"\nMedians of {arguments.rounds} rounds. A ratio above 1 is in dora-c's favour.\n")
    print_table(rows)


if __name__ == "__main__":
    try:
        main()
    except RunError as error:
        sys.exit(f"error: {error}")
