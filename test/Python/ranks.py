"""One rank of test_ranks.py. The argument says where its communicator comes from."""

import os
import signal
import sys
import time

import mgpu
import numpy as np

SOURCE = """
shard.grid @all(shape = ?)
func.func @add(%x: memref<?xf32>, %comm: !mpi.comm) {
  mpi.allreduce(%x, %x, MPI_SUM, %comm) : memref<?xf32>, memref<?xf32>
  return
}
func.func @gather(%x: tensor<?xf32>) -> tensor<?xf32> {
  %twice = arith.addf %x, %x : tensor<?xf32>
  %all = shard.all_gather %twice on @all grid_axes = [0] gather_axis = 0
      : tensor<?xf32> -> tensor<?xf32>
  return %all : tensor<?xf32>
}
"""
origin, fault = (*sys.argv[1:], "")[:2]
if origin == "mpi4py":
    from mpi4py import MPI

    comm, array = mgpu.Communicator(MPI.COMM_WORLD), np.float32
else:
    import torch
    import torch.distributed as dist

    place = "cuda" if torch.cuda.is_available() else "cpu"
    backend = "nccl" if place == "cuda" else "gloo"
    if origin == "torchrun":
        os.environ["NCCL_HOSTID"] = "rank" + os.environ["RANK"]
        dist.init_process_group(backend)
    else:
        rank, size = (int(os.environ[f"OMPI_COMM_WORLD_{x}"]) for x in ("RANK", "SIZE"))
        dist.init_process_group(backend, f"file://{origin}", rank=rank, world_size=size)
    if fault == "absent" and dist.get_rank() == 0:
        time.sleep(60)
    comm = mgpu.Communicator(dist.group.WORLD)

    def array(values):
        return torch.tensor(values, dtype=torch.float32, device=place)


module = mgpu.compile(SOURCE)
x = array([comm.rank, 1])
module.add(x, comm)
assert x.tolist() == [sum(range(comm.size)), comm.size]
assert module.gather(array([comm.rank])).tolist() == list(range(0, 2 * comm.size, 2))

if fault:
    if comm.rank == 1:
        time.sleep(1 if fault == "killed" else 60)
        os.kill(os.getpid(), signal.SIGKILL)
    try:
        module.gather(x).tolist()
        print("went on")
    except mgpu.Error as error:
        print("raised", error)
    sys.stdout.flush()
    os._exit(3)

part = comm.split(None if comm.rank == 0 else 0, -comm.rank)
assert (part is None) == (comm.rank == 0)
if part is not None:
    assert (part.rank, part.size) == (comm.size - 1 - comm.rank, comm.size - 1)
    x = array([1])
    module.add(x, part)
    assert x.tolist() == [comm.size - 1]
    part.close()

if origin != "mpi4py" and place == "cuda":
    graph, x = torch.cuda.CUDAGraph(), array([1])
    with torch.cuda.graph(graph):
        y = module.gather(x)
    x.fill_(comm.rank)
    graph.replay()
    assert y.tolist() == list(range(0, 2 * comm.size, 2))
    del graph, y

comm.close()
try:
    module.add(x, comm)
except mgpu.Error as error:
    print(error)
if origin != "mpi4py":
    dist.destroy_process_group()
