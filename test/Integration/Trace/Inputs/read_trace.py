"""Checks that a timeline is well formed, and counts what each track holds."""

import collections
import json
import sys
from decimal import Decimal
from pathlib import Path

text = Path(sys.argv[1]).read_text(encoding="utf-8")
events = json.loads(text, parse_float=Decimal)["traceEvents"]
names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["ph"] == "M"}
tracks = collections.defaultdict(list)
peaks = collections.defaultdict(list)
for event in events:
    if event["ph"] == "X":
        tracks[event["pid"], event["tid"]].append(event)
    elif event["ph"] == "C":
        peaks[event["name"]].append(event["args"]["in use"])

lines = collections.Counter()
for (pid, tid), slices in tracks.items():
    # Perfetto drops slices that overlap without nesting.
    open_ends = []
    for one in sorted(slices, key=lambda one: (one["ts"], -one["dur"])):
        end = one["ts"] + one["dur"]
        open_ends = [other for other in open_ends if other > one["ts"]]
        assert one["dur"] >= 0 and all(end <= other for other in open_ends), one
        open_ends.append(end)
        size = one.get("args", {}).get("bytes", "")
        place = f"{names[pid, 0]} / {names[pid, tid]}"
        lines[f"{one['cat']} {one['name']!a} {size} on {place}"] += 1

# Both clocks must agree: work begins after the first call, and ends before a device wait.
slices = [one for track in tracks.values() for one in track]
waits = [e["ts"] + e["dur"] for e in slices if e["name"] == "mgpuDeviceSynchronize"]
first_call = min((e["ts"] for e in slices if e["cat"] == "call"), default=0)
for one in slices:
    if one["cat"] in ("kernel", "transfer"):
        assert one["ts"] >= first_call, one
        assert not waits or one["ts"] + one["dur"] < max(waits) + 1_000_000, one

for line, count in sorted(lines.items()):
    print(f"{count} x {line}")
for name, values in sorted(peaks.items()):
    print(f"{name}: at most {max(values)}, at last {values[-1]}")
print(sum(pid == events[0]["pid"] for pid, _ in tracks), "host threads")
