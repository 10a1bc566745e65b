"""Sends 64 bytes as fast as it can, for a fixed time."""

import json
import time
from pathlib import Path

import dora

MESSAGE = bytes(64)
SECONDS = 2
BATCH = 100

node = dora.Node()
sent = 0
end = time.monotonic() + SECONDS
while time.monotonic() < end:
    for _ in range(BATCH):
        node.send_output("data", MESSAGE)
    sent += BATCH

# Upstream can lose what is in flight when its sender exits.
time.sleep(0.3)
Path("sender.json").write_text(json.dumps({"sent": sent}))
