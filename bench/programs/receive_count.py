"""Takes each message's array, and notes how many came in how long."""

import json
import time
from pathlib import Path

import dora

received = 0
first = last = 0.0
for event in dora.Node():
    if event["type"] == "INPUT":
        array = event["value"]
        last = time.monotonic()
        first = first or last
        received += 1

Path("receiver.json").write_text(json.dumps({"received": received, "seconds": last - first}))
