"""Jobs of several processes, each of which runs ranks.py."""

import os
import subprocess
import sys
from pathlib import Path

import mgpu
import pytest
import torch

HERE = Path(__file__).parent
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 200"
    " --mca plm_rsh_agent false --mca oob_tcp_if_include lo --mca pml ob1"
    " --mca btl self,vader --mca coll ^hcoll,ucc"
    " --mca btl_vader_single_copy_mechanism none"
).split()
OWN_HOST = HERE.parent / "Integration/Comm/Inputs/own-host"
LOCAL = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
# Each rank's last line.
CLOSED = "the communicator is null"


def run(launcher, *arguments, **settings):
    return subprocess.run(
        [*launcher, HERE / "ranks.py", *arguments],
        env=os.environ | LOCAL | {"HWLOC_COMPONENTS": "-gl"} | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def mpirun(ranks):
    return [*MPIRUN, "-n", str(ranks), OWN_HOST, sys.executable]


def torchrun(ranks):
    options = f"--nproc-per-node={ranks} --master-addr=127.0.0.1 --master-port=29537"
    return [sys.executable, "-m", "torch.distributed.run", *options.split()]


def test_mpi4py():
    done = run(mpirun(3), "mpi4py")
    assert (done.returncode, done.stdout.count(CLOSED)) == (0, 3), done.stdout


def test_torch_under_mpirun(tmp_path):
    done = run(mpirun(2), tmp_path / "store")
    assert (done.returncode, done.stdout.count(CLOSED)) == (0, 2), done.stdout


def test_a_late_rank_raises():
    limit = "8" if torch.cuda.is_available() else "3"
    output = run(mpirun(2), "mpi4py", "late", MGPU_COMM_TIMEOUT=limit).stdout
    assert "raised" in output and "an all-gather of 2 f32" in output, output


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("ranks", [2, 4])
def test_torchrun(ranks):
    done = run(torchrun(ranks), "torchrun")
    assert (done.returncode, done.stdout.count(CLOSED)) == (0, ranks), done.stdout


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_failure_that_no_call_can_raise_ends_the_process():
    output = run(torchrun(2), "torchrun", "late", MGPU_COMM_TIMEOUT="8").stdout
    assert "mgpu: error in communication: an all-gather" in output, output
    assert "went on" not in output


def test_other_sources_are_refused():
    with pytest.raises(mgpu.ArgumentError, match="not 'world'"):
        mgpu.Communicator("world")


def test_a_torch_rank_that_never_arrives_raises(tmp_path):
    done = run(mpirun(2), tmp_path / "store", "absent", MGPU_COMM_TIMEOUT="1")
    assert "mgpu.Error: the making of a communicator did not finish" in done.stdout


def test_a_killed_rank_is_named_though_mpi4py_has_started_mpi():
    output = run(mpirun(2), "mpi4py", "killed").stdout
    assert "an all-gather" in output and "went on" not in output, output


def test_a_call_that_fails_in_a_group_leaves_none_open():
    module = mgpu.compile("""
        func.func private @mgpuCommGroupBegin()
        func.func private @mgpuCommGroupEnd(!llvm.ptr) -> !llvm.ptr
        func.func @group(%holds: i1) -> i1 {
          %null = llvm.mlir.zero : !llvm.ptr
          call @mgpuCommGroupBegin() : () -> ()
          cf.assert %holds, "stops inside"
          %stream = call @mgpuCommGroupEnd(%null) : (!llvm.ptr) -> !llvm.ptr
          return %holds : i1
        }""")
    with pytest.raises(mgpu.Error, match="stops inside"):
        module.group(False)
    assert module.group(True)
