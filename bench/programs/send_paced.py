"""Sends 64 bytes at 1 kHz. Each message holds its number and the time just before its send."""

import json
import struct
import time
from pathlib import Path

import dora

MESSAGE = struct.Struct("<qq48x")
PERIOD_NS = 1_000_000
WARM_UP = 500
COUNT = 3000

node = dora.Node()
due = time.monotonic_ns()
for number in range(-WARM_UP, COUNT):
    # After a stall it carries on from now, since catching up would be a burst.
    due = max(due + PERIOD_NS, time.monotonic_ns())
    time.sleep(max(due - time.monotonic_ns(), 0) / 1e9)
    node.send_output("data", MESSAGE.pack(number, time.monotonic_ns()))

# Upstream can lose what is in flight when its sender exits.
time.sleep(0.3)
Path("sender.json").write_text(json.dumps({"sent": COUNT}))
