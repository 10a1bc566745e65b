"""Counts ticks and sends the count, up to three."""

import numpy as np

from dora import Node

LAST_COUNT = 3


def main(node: Node) -> None:
    count = 0
    for event in node:
        if event["type"] == "INPUT" and event["id"] == "tick":
            count += 1
            print("count", count)
            node.send_output("count", np.array([count], np.int64))
            if count == LAST_COUNT:
                break


if __name__ == "__main__":
    main(Node())
