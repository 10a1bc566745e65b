"""Sends a number on each of three ticks."""

import numpy as np

import dora

node = dora.Node()
number = 0
for event in node:
    if event["type"] == "INPUT" and event["id"] == "tick":
        number += 1
        node.send_output("number", np.array([number], np.int64))
        if number == 3:
            break
