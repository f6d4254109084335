"""Calls mgpu as `program.py LIBRARY IMAGE SCENARIO`, with the stateless test kernels."""

import ctypes
import os
import resource
import signal
import sys
import threading
import time
from ctypes import c_size_t, c_uint32, c_void_p
from pathlib import Path

mgpu = ctypes.CDLL(sys.argv[1])
makers = "ModuleLoad ModuleGetFunction StreamCreate EventCreate MemAlloc MemAllocHost"
for name in makers.split():
    getattr(mgpu, "mgpu" + name).restype = type("Handle", (c_void_p,), {})
image = Path(sys.argv[2]).read_bytes()
module = mgpu.mgpuModuleLoad(image, c_size_t(len(image)))
mebibyte = c_size_t(1 << 20)


def launch(stream, name, *arguments):
    function = mgpu.mgpuModuleGetFunction(module, name)
    params = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
    shape = [c_size_t(1)] * 6
    count = c_size_t(len(arguments))
    mgpu.mgpuLaunchKernel(function, *shape, 0, stream, params, None, count)


def launches(count=3):
    stream = mgpu.mgpuStreamCreate()
    for _ in range(count):
        launch(stream, b"empty")
        mgpu.mgpuStreamSynchronize(stream)


def mixed():
    first, second = mgpu.mgpuStreamCreate(), mgpu.mgpuStreamCreate()
    block = mgpu.mgpuMemAlloc(mebibyte, first, 0)
    leaked = mgpu.mgpuMemAlloc(c_size_t(4096), first, 0)
    pinned = mgpu.mgpuMemAllocHost(mebibyte)
    pageable = ctypes.create_string_buffer(1 << 20)
    mgpu.mgpuMemcpy(block, pageable, mebibyte, first)
    mgpu.mgpuMemset32(leaked, 7, c_size_t(1024), second)
    launch(second, b"delay", c_uint32(30_000))
    for _ in range(2):
        mgpu.mgpuMemcpy(pinned, block, mebibyte, first)
    worker = threading.Thread(target=launches)
    worker.start()
    worker.join()
    mgpu.mgpuDeviceSynchronize()
    mgpu.mgpuMemFree(block, first)
    mgpu.mgpuMemFree(pinned, first)


def overtakes():
    slow, quick = mgpu.mgpuStreamCreate(), mgpu.mgpuStreamCreate()
    launch(slow, b"delay", c_uint32(1_000_000))
    launch(quick, b"empty")
    mgpu.mgpuStreamSynchronize(quick)
    mgpu.mgpuStreamSynchronize(slow)


def refused():
    launches()
    mgpu.mgpuDeviceSynchronize()
    mgpu.mgpuMemcpy(None, None, mebibyte, None)


def refused_after_event():
    stream, event = mgpu.mgpuStreamCreate(), mgpu.mgpuEventCreate()
    launch(stream, b"empty")
    mgpu.mgpuEventRecord(event, stream)
    mgpu.mgpuEventSynchronize(event)
    mgpu.mgpuMemcpy(None, None, mebibyte, None)


def loops():
    launches(500)


def faults():
    launches()
    launch(None, b"fault")
    mgpu.mgpuDeviceSynchronize()


def killed():
    launches()
    while b'"mgpuLaunchKernel"' not in Path(os.environ["MGPU_TRACE"]).read_bytes():
        time.sleep(0.05)
    os.kill(os.getpid(), signal.SIGKILL)


def forks():
    if os.fork() == 0:
        return launches(5)
    os.wait()
    launches(2)
    # This child cannot use mgpu, and must leave the file alone.
    if os.fork() != 0:
        os.wait()


def fills_disk():
    launches()
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    launches(2000)


def reuses_descriptor():
    launches()
    trace = Path(os.environ["MGPU_TRACE"]).resolve()
    (number,) = (fd for fd in Path("/proc/self/fd").iterdir() if fd.resolve() == trace)
    os.dup2(os.open("own", os.O_WRONLY | os.O_CREAT), int(number.name))
    launches()


def prints():
    launches()
    ctypes.CDLL(None).write(1, b"x" * 9999, 9999)


def long():
    def resident_after(count):
        launches(count)
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

    warm = resident_after(2000)
    print("grew by", (resident_after(150_000) - warm) // 1024, "MiB")


globals()[sys.argv[3]]()
