"""Compares the output of mgpu-info --json with what nvidia-smi says."""

import json
import subprocess
import sys

cuda = json.load(sys.stdin)["backends"][0]
assert cuda["devices"], cuda["errors"]
for device in cuda["devices"]:
    command = [
        "nvidia-smi",
        f"--id={device['uuid']}",
        "--query-gpu=name,uuid,memory.total,driver_version",
        "--format=csv,noheader,nounits",
    ]
    said = subprocess.check_output(command, text=True).strip()
    print(device, said, sep="\n")
    name, uuid, mebibytes, release = said.split(", ")
    assert (device["name"], device["uuid"]) == (name, uuid)
    # CUDA leaves out what the driver keeps for itself.
    assert 0.95 * int(mebibytes) < device["totalBytes"] >> 20 <= int(mebibytes)
    assert 0 < device["freeBytes"] < device["totalBytes"]
    assert cuda["driverRelease"] == release
    assert not device["errors"]
