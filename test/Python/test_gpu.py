import time
import weakref

import cupy
import jax
import mgpu
import numpy as np
import pytest
import torch


@pytest.fixture(autouse=True)
def loaded(module):
    """The first use of a kernel loads it, and a new block comes from the driver: both may wait."""
    x = torch.ones(4, 4, device="cuda")
    module.add(x, module.twice(module.twice(x.T)), x.fill_(1).clone().mul_(2))
    torch.cuda._sleep(1)
    torch.cuda.synchronize()


def stall():
    torch.cuda._sleep(500_000_000)


@pytest.mark.parametrize("make", [torch.cuda.default_stream, torch.cuda.Stream])
def test_work_runs_on_the_current_stream_without_a_wait(module, make):
    with torch.cuda.stream(stream := make()):
        x, z = torch.zeros(4, 4, device="cuda"), torch.zeros(4, 4, device="cuda")
        stall()
        x.fill_(3)
        y = module.twice(module.twice(x.T))
        module.add(x, y, z)
        del y
        assert not stream.query()
        assert (z == 15).all()


def test_cupys_stream_and_another_frameworks_array(module):
    x = torch.zeros(4, 4, device="cuda")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        z = cupy.ones((4, 4), cupy.float32)
        module.twice(z)
        stream.synchronize()
        stall()
        x.fill_(3)
        module.add(z, x, z)
        x.fill_(0)
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            stall()
        y = module.twice(z)
        assert not stream.done
        assert (y.get() == 8).all()


def test_jax_waits_for_the_result(module):
    x = jax.numpy.ones((4, 4))
    stall()
    assert (np.asarray(module.twice(x + 1) + 1) == 5).all()


def test_arguments_live_until_their_work_is_done(module):
    x = torch.ones(4, 4, device="cuda")
    torch.cuda.synchronize()
    alive = weakref.ref(x)
    with torch.cuda.stream(torch.cuda.Stream()):
        stall()
        y = module.twice(x)
        del x
        time.sleep(0.02)
        assert not torch.cuda.current_stream().query()
        assert alive() is not None
        assert (y == 2).all()
    while alive() is not None:
        time.sleep(0.001)


def test_a_host_that_runs_ahead_does_not_fill_the_device(module):
    torch.cuda.reset_peak_memory_stats()
    stall()
    for _ in range(100):
        y = module.twice(module.twice(torch.ones(8192, 8192, device="cuda")))
    assert torch.cuda.max_memory_allocated() < 3 << 30
    assert (y == 4).all()


def test_a_dropped_result_goes_back_without_a_wait(module):
    x = torch.ones(32768, 32768, device="cuda")
    y = module.twice(x)
    torch.cuda.synchronize()
    free = torch.cuda.mem_get_info()[0]
    stall()
    del y
    assert not torch.cuda.current_stream().query()
    while torch.cuda.mem_get_info()[0] < free + x.nbytes // 2:
        time.sleep(0.001)


def test_a_result_is_kept_for_the_stream_that_drops_it(module):
    x, side = torch.ones(4, 4, device="cuda"), torch.cuda.Stream()
    y, z = module.twice(x), x.clone()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        stall()
        z.copy_(y)
        del y
    others = [module.twice(x * 5) for _ in range(20)]
    torch.cuda.synchronize()
    assert (z == 2).all()
    assert all((one == 10).all() for one in others)


def test_capture(module):
    x = torch.ones(4, 4, device="cuda")
    earlier = [module.twice(x), module.twice(torch.ones(32768, 32768, device="cuda"))]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = module.twice(module.twice(x.T) + 1)
        earlier.clear()
        time.sleep(0.05)
        with pytest.raises(mgpu.ArgumentError, match=r"argument 2 .* captured"):
            module.add(x, np.ones((4, 4), np.float32), y)
    for value in [2, 3]:
        x.fill_(value)
        others = [module.twice(x) for _ in range(9)]
        graph.replay()
        assert (y == 4 * value + 2).all()
        assert all((one == 2 * value).all() for one in others)


def test_triton_shares_the_process(module):
    x = torch.ones(4, 4, device="cuda")
    assert (module.twice(torch.compile(lambda x: x * 3 + 1)(x)) == 8).all()


def test_a_fault_is_an_exception(python):
    printed = python('''
        module = mgpu.compile("""gpu.module @m { gpu.func @store(%m: memref<1xi32>, %i: index) kernel {
          %one = arith.constant 1 : i32
          memref.store %one, %m[%i] : memref<1xi32>
          gpu.return } }""")
        try:
            module.kernels["store"](np.zeros(1, np.int32), 2**50, grid=1, block=1)
        except mgpu.Error as error:
            print("caught", error)''')
    assert "caught" in printed
    assert "'store'" in printed


def test_pytorchs_context_is_left_alone(python):
    printed = python("""
        import ctypes, torch
        def context():
            current = ctypes.c_void_p()
            ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(current))
            return current.value
        x = torch.ones(2, 2, device="cuda")
        before = context()
        mgpu.compile(SOURCE).twice(x)
        print(before is not None and context() == before)""")
    assert printed == "True\n"
