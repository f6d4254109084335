"""Parses JSON strictly, and prints a line for each value, such as a.0.b = 1."""

import json
import sys


def flatten(value, path):
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            flatten(item, [*path, str(key)])
    else:
        print(".".join(path), "=", json.dumps(value))


flatten(json.loads(sys.stdin.buffer.read().decode("utf-8")), [])
