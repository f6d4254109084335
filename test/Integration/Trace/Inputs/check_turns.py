"""Checks that each kernel of a loop of launches and waits fits in its turn."""

import json
import sys
from pathlib import Path


def end(event):
    return event["ts"] + event["dur"]


events = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["traceEvents"]
kernels = [event for event in events if event.get("cat") == "kernel"]
calls = [event for event in events if event["name"] == "mgpuLaunchKernel"]
assert len(kernels) == len(calls) > 1, (len(kernels), len(calls))
for kernel, call, following in zip(kernels, calls, calls[1:], strict=False):
    assert call["ts"] <= kernel["ts"], (kernel, call)
    assert end(kernel) <= end(following), (kernel, following)
