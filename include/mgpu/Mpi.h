/* What the pass mgpu-distribute makes of MLIR's mpi dialect. These keep MPI's
   meaning, so the host waits for the other ranks. Device memory goes through
   the functions of Comm.h, on `stream`, and is ready behind that. Host memory
   stays MPI's, and is ready on return.

   A result of int32_t is 1, or 0 after a failure. */

#ifndef MGPU_MPI_H
#define MGPU_MPI_H

#include "mgpu/Comm.h"

typedef int64_t MgpuMpiRequest;

/* The same with every MPI library. */
enum { MGPU_MPI_ANY = -1, MGPU_MPI_PROC_NULL = -2 };

/* A tag that only itself matches, and not MGPU_MPI_ANY. It is shard.send's. */
enum { MGPU_MPI_SHARD_TAG = -32767 };

/* These follow the values of MgpuReduction, and are for integers. */
typedef enum MgpuMpiReduction {
  MGPU_MPI_LAND = 6,
  MGPU_MPI_BAND = 7,
  MGPU_MPI_LOR = 8,
  MGPU_MPI_BOR = 9,
  MGPU_MPI_LXOR = 10,
  MGPU_MPI_BXOR = 11
} MgpuMpiReduction;

MGPU_API MgpuMpiRequest mgpuMpiIsend(int64_t rank, const MgpuMemRef *source,
                                     int32_t type, int32_t peer, int32_t tag,
                                     MgpuComm comm, MgpuStream stream);
MGPU_API MgpuMpiRequest mgpuMpiIrecv(int64_t rank,
                                     const MgpuMemRef *destination,
                                     int32_t type, int32_t peer, int32_t tag,
                                     MgpuComm comm, MgpuStream stream);
MGPU_API int32_t mgpuMpiWait(MgpuMpiRequest request, MgpuStream stream);

MGPU_API int32_t mgpuMpiAllReduce(int64_t destinationRank,
                                  const MgpuMemRef *destination,
                                  int64_t sourceRank, const MgpuMemRef *source,
                                  int32_t type, int32_t reduction,
                                  MgpuComm comm, MgpuStream stream);
MGPU_API int32_t mgpuMpiBarrier(MgpuComm comm, MgpuStream stream);

/* The dialect frees no communicator, so the same split gives the same one,
   which belongs to `comm`. A name other than 0 is a promise that it always
   comes with the same colors and keys; then only its first use is collective.
 */
MGPU_API MgpuComm mgpuMpiSplit(int32_t color, int32_t key, int64_t name,
                               MgpuComm comm, MgpuStream stream);

/* Destroys all communicators, and ends MPI if mgpu has started it. */
MGPU_API int32_t mgpuMpiFinalize(void);

#endif
