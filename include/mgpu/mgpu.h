/* The whole mgpu API. */

#ifndef MGPU_MGPU_H
#define MGPU_MGPU_H

#include "mgpu/Batch.h"
#include "mgpu/Blocks.h"
#include "mgpu/Comm.h"
#include "mgpu/Dense.h"
#include "mgpu/Device.h"
#include "mgpu/Error.h"
#include "mgpu/Graph.h"
#include "mgpu/Launch.h"
#include "mgpu/MemRef.h"
#include "mgpu/Memory.h"
#include "mgpu/Module.h"
#include "mgpu/Mpi.h"
#include "mgpu/Sparse.h"
#include "mgpu/Stream.h"
#include "mgpu/TensorMap.h"

#endif
