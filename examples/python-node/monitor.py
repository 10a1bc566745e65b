"""Prints the nearest obstacle of each reading."""

import dora

for event in dora.Node():
    if event["type"] == "INPUT":
        print(f"nearest: {dora.to_numpy(event).min():.1f} {event['metadata']['unit']}")
