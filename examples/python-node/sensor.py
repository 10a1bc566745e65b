"""A range sensor on a robot that nears a wall."""

import numpy as np

import dora

node = dora.Node()
for wall, event in zip([3.0, 2.0, 1.0], node):
    if event["type"] == "INPUT":
        ranges = wall / np.cos(np.radians([-30, 0, 30]))
        node.send_output("ranges", ranges, {"unit": "m"})
