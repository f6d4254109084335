/* Communication between processes: collectives, sends and receives on memrefs,
   in stream order. NCCL or RCCL carries them, or else MPI.

   Memrefs are given as in MemRef.h, with any strides and in any kind of memory.
   They may overlap. Their elements count in row-major order, so only the counts
   of two memrefs must fit, and not their shapes. `type` is an MgpuElementType,
   and `reduction` an MgpuReduction that is not atomic.

   All ranks call a communicator's collectives in the same order, which is how
   they are matched. Only streams order their use of memory. If one waits longer
   than MGPU_COMM_TIMEOUT for the others, it fails with
   MGPU_ERROR_COMMUNICATION, as does all later use of the communicator.

   Each function that takes a stream returns it, for MLIR callers to wait on. */

#ifndef MGPU_COMM_H
#define MGPU_COMM_H

#include "mgpu/MemRef.h"

/* A communicator, or 0 for none. It is for the device that was the thread's
   when it was made. */
typedef int64_t MgpuComm;

enum { MGPU_COMM_ID_BYTES = 128, MGPU_NO_PEER = -1 };

/* Making a communicator is collective too, and the host waits for it. */

/* All the processes that mpirun or srun has started, or else this one alone.
   Each call gives the same. If MPI has not been started, mgpu starts it, and
   ends it at the exit. */
MGPU_API MgpuComm mgpuCommWorld(void);

/* Takes the address of an MPI_Comm, which it duplicates. */
MGPU_API MgpuComm mgpuCommFromMpi(const void *mpiComm);

/* One of the ranks writes an id of MGPU_COMM_ID_BYTES, and passes it to the
   others in any way. It serves for one communicator. */
MGPU_API void mgpuCommNewId(void *id);
MGPU_API MgpuComm mgpuCommFromId(const void *id, int32_t rank, int32_t size);

/* Borrows an ncclComm_t, whose device it takes. */
MGPU_API MgpuComm mgpuCommFromNccl(void *ncclComm);

/* The ranks of one color, in the order of their keys. A negative color gives
   0. */
MGPU_API MgpuComm mgpuCommSplit(MgpuComm comm, int32_t color, int32_t key);

/* Waits for the device. A graph keeps what it needs of the communicator. */
MGPU_API void mgpuCommDestroy(MgpuComm comm);

MGPU_API int32_t mgpuCommRank(MgpuComm comm);
MGPU_API int32_t mgpuCommSize(MgpuComm comm);

/* Each rank gets the reduction of all sources. */
MGPU_API MgpuStream mgpuCommAllReduce(int64_t destinationRank,
                                      const MgpuMemRef *destination,
                                      int64_t sourceRank,
                                      const MgpuMemRef *source, int32_t type,
                                      int32_t reduction, MgpuComm comm,
                                      MgpuStream stream);

/* That reduction is cut into equal pieces, and rank i gets piece i. */
MGPU_API MgpuStream mgpuCommReduceScatter(int64_t destinationRank,
                                          const MgpuMemRef *destination,
                                          int64_t sourceRank,
                                          const MgpuMemRef *source,
                                          int32_t type, int32_t reduction,
                                          MgpuComm comm, MgpuStream stream);

/* Piece i of each destination is the source of rank i. */
MGPU_API MgpuStream mgpuCommAllGather(int64_t destinationRank,
                                      const MgpuMemRef *destination,
                                      int64_t sourceRank,
                                      const MgpuMemRef *source, int32_t type,
                                      MgpuComm comm, MgpuStream stream);

/* Piece i of the destination of rank j is piece j of the source of rank i. */
MGPU_API MgpuStream mgpuCommAllToAll(int64_t destinationRank,
                                     const MgpuMemRef *destination,
                                     int64_t sourceRank,
                                     const MgpuMemRef *source, int32_t type,
                                     MgpuComm comm, MgpuStream stream);

/* Each rank's memref gets the elements of the root's. */
MGPU_API MgpuStream mgpuCommBroadcast(int64_t rank, const MgpuMemRef *memref,
                                      int32_t type, int32_t root, MgpuComm comm,
                                      MgpuStream stream);

/* The sends from one rank to another match its receives in order, and have
   their counts. A send may hold up the communicator until it is received. With
   MGPU_NO_PEER, these do nothing. */
MGPU_API MgpuStream mgpuCommSend(int64_t rank, const MgpuMemRef *source,
                                 int32_t type, int32_t peer, MgpuComm comm,
                                 MgpuStream stream);
MGPU_API MgpuStream mgpuCommReceive(int64_t rank, const MgpuMemRef *destination,
                                    int32_t type, int32_t peer, MgpuComm comm,
                                    MgpuStream stream);

/* The thread's sends and receives between these two run at the same time, as an
   exchange needs. They are of one communicator, and go to the stream of the
   end, not to their own. If one is refused, none runs. It is an error if the
   thread ends, or calls exit, before they have run. */
MGPU_API void mgpuCommGroupBegin(void);
MGPU_API MgpuStream mgpuCommGroupEnd(MgpuStream stream);

#endif
