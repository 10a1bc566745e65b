"""Prints each number that it gets."""

import dora

for event in dora.Node():
    if event["type"] == "INPUT" and event["id"] == "number":
        print("heard", event["value"][0].as_py())
