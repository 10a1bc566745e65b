"""Notes how long each message took, from before its send until its array is in hand."""

import json
import struct
import time
from pathlib import Path

import dora

MESSAGE = struct.Struct("<qq48x")

latencies_ns = []
for event in dora.Node():
    if event["type"] == "INPUT":
        array = event["value"]
        held = time.monotonic_ns()
        number, sent = MESSAGE.unpack_from(array.buffers()[1], array.offset)
        # The messages that warm up have negative numbers.
        if number >= 0:
            latencies_ns.append(held - sent)

Path("receiver.json").write_text(json.dumps({"latencies_ns": latencies_ns}))
