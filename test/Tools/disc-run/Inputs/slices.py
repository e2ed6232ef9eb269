"""Prints a trace's slices in order of time, indented by how they nest."""

import json
import sys
from decimal import Decimal

with open(sys.argv[1], encoding="utf-8") as file:
    events = json.load(file, parse_float=Decimal)["traceEvents"]
ends = []
for event in sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"]):
    ends = [end for end in ends if end > event["ts"]]
    end = event["ts"] + event["dur"]
    assert event["dur"] >= 0 and all(end <= outer for outer in ends), event
    print("| " * len(ends) + event["cat"], ascii(event["name"]), ascii(event["args"]))
    ends.append(end)
