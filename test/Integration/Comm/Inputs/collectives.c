/* Runs seeded operations of every kind and type, on memory and strides that
   differ between the ranks, and compares each element with a model. */

#include "ranks.h"

enum { AllReduce, ReduceScatter, AllGather, AllToAll, Broadcast, Ring, Kinds };
enum { Device, Shared, Pinned, Pageable };
enum { Direct, Batched, Captured };

static const int sizes[] = {1, 2, 4, 8, 2, 2, 4, 8};
static MgpuComm comm;
static int rank, ranks;

/* The first seed is the same on all ranks. */
static uint64_t seeds[2];
static int draw(int which, int bound) {
  seeds[which] = seeds[which] * 6364136223846793005U + 1442695040888963407U;
  return (int)((seeds[which] >> 33) % (uint64_t)bound);
}

/* Floats stay exact, and integers wrap. */
static int64_t given(int type, int from, int64_t i) {
  int64_t small = (i * 7 + (int64_t)from * 3 + i / 5) % 5 - 2;
  return type <= MGPU_TYPE_I64 ? small * 59 + i % 3 : small ? small : 1;
}

static uint64_t encode(int type, int64_t value) {
  float single = (float)value;
  double wide = (double)value;
  uint32_t bits = 0;
  uint64_t word = (uint64_t)value;
  memcpy(&bits, &single, sizeof bits);
  if (type == MGPU_TYPE_F64)
    memcpy(&word, &wide, sizeof word);
  else if (type >= MGPU_TYPE_BF16)
    word = type == MGPU_TYPE_F32 ? bits : bits >> 16;
  else if (type == MGPU_TYPE_F16 && value)
    word = (bits >> 16 & 0x8000) | ((bits & 0x7fffffff) - (112U << 23)) >> 13;
  return word;
}

static int64_t reduced(int type, int reduction, int64_t i) {
  int64_t all = given(type, 0, i);
  for (int from = 1; from < ranks; ++from) {
    int64_t one = given(type, from, i);
    int isLess =
        reduction > MGPU_REDUCE_MAX ? (uint64_t)one < (uint64_t)all : one < all;
    all = reduction == MGPU_REDUCE_ADD        ? all + one
          : reduction == MGPU_REDUCE_MULTIPLY ? all * one
          : isLess == (reduction % 2 == 0)    ? one
                                              : all;
  }
  return all;
}

typedef struct {
  Row row;
  int place, type;
  size_t bytes;
  /* What its memory should hold, gaps too. */
  char *model;
} Array;

static void put(Array *array, int64_t i, int64_t value) {
  uint64_t word = encode(array->type, value);
  memcpy(array->model + (array->row.head.offset + i * array->row.stride) *
                            sizes[array->type],
         &word, sizes[array->type]);
}

static Array make(int type, int64_t count, int mode) {
  static const int strides[] = {1, 1, 3, -2};
  const int stride = strides[draw(1, 4)],
            place = draw(1, mode == Captured ? Pageable : Pageable + 1);
  const size_t bytes = (count * abs(stride) + 1) * sizes[type];
  void *data = place == Pageable ? malloc(bytes)
               : place == Pinned ? mgpuMemAllocHost(bytes)
                                 : mgpuMemAlloc(bytes, NULL, place == Shared);
  Array array = {rowOf(data, count, stride), place, type, bytes, malloc(bytes)};
  memset(array.model, 0x55, bytes);
  return array;
}

static void upload(const Array *array) {
  mgpuMemcpy(array->row.head.aligned, array->model, array->bytes, NULL);
  mgpuStreamSynchronize(NULL);
}

static int matches(Array *array) {
  char *found = malloc(array->bytes);
  mgpuMemcpy(found, array->row.head.aligned, array->bytes, NULL);
  mgpuStreamSynchronize(NULL);
  const int answer = memcmp(found, array->model, array->bytes) == 0;
  free(found);
  free(array->model);
  array->place == Pageable ? free(array->row.head.aligned)
                           : mgpuMemFree(array->row.head.aligned, NULL);
  return answer;
}

static void issue(int kind, const MgpuMemRef *to, const MgpuMemRef *from,
                  int type, int reduction, int root) {
  MgpuStream stream = mgpuStreamCreate();
  if (kind == AllReduce)
    mgpuCommAllReduce(1, to, 1, from, type, reduction, comm, stream);
  else if (kind == ReduceScatter)
    mgpuCommReduceScatter(1, to, 1, from, type, reduction, comm, stream);
  else if (kind == AllGather)
    mgpuCommAllGather(1, to, 1, from, type, comm, stream);
  else if (kind == AllToAll)
    mgpuCommAllToAll(1, to, 1, from, type, comm, stream);
  else if (kind == Broadcast)
    mgpuCommBroadcast(1, rank == root ? from : to, type, root, comm, stream);
  if (kind == Ring) {
    mgpuCommGroupBegin();
    mgpuCommSend(1, from, type, (rank + 1) % ranks, comm, NULL);
    mgpuCommReceive(1, to, type, (rank + ranks - 1) % ranks, comm, NULL);
    mgpuCommSend(1, from, type, MGPU_NO_PEER, comm, NULL);
    mgpuCommGroupEnd(stream);
  }
  mgpuStreamSynchronize(stream);
  mgpuStreamDestroy(stream);
}

static void tryOne(int number, int modes) {
  static const int64_t counts[] = {0, 1, 5, 67, 67, 3001};
  const int kind = number % Kinds, type = number / Kinds % 8,
            mode = draw(0, modes),
            reduction = draw(0, type <= MGPU_TYPE_I64 ? 6 : 4),
            root = draw(0, ranks);
  const int64_t count = counts[draw(0, 6)],
                read = kind == ReduceScatter || kind == AllToAll ? count * ranks
                                                                 : count,
                written = kind == AllGather || kind == AllToAll ? count * ranks
                                                                : count;
  Array from = make(type, read, mode), other = make(type, written, mode);
  Array *to = read == written && draw(1, 3) == 0 ? &from : &other;
  for (int64_t i = 0; i < read; ++i)
    put(&from, i, given(type, rank, i));
  MgpuGraph graph = NULL;
  if (mode == Captured) {
    mgpuGraphBegin();
    issue(kind, &to->row.head, &from.row.head, type, reduction, root);
    graph = mgpuGraphEnd();
  }
  for (int run = 0; run < (mode == Captured ? 2 : 1); ++run) {
    upload(&from);
    upload(&other);
    if (mode == Batched)
      mgpuBatchBegin();
    if (graph)
      mgpuStreamSynchronize(mgpuGraphLaunch(graph, NULL));
    else
      issue(kind, &to->row.head, &from.row.head, type, reduction, root);
    if (mode == Batched)
      mgpuBatchEnd();
  }
  mgpuGraphDestroy(graph);
  for (int64_t i = 0; i < written && (kind != Broadcast || rank != root); ++i)
    put(to, i,
        kind == AllReduce       ? reduced(type, reduction, i)
        : kind == ReduceScatter ? reduced(type, reduction, rank * count + i)
        : kind == AllGather     ? given(type, (int)(i / count), i % count)
        : kind == AllToAll
            ? given(type, (int)(i / count), rank * count + i % count)
            : given(type, kind == Ring ? (rank + ranks - 1) % ranks : root, i));
  if (!matches(&from) || !matches(&other)) {
    printf("rank %d is wrong in case %d: kind %d, type %d, reduction %d, mode "
           "%d\n",
           rank, number, kind, type, reduction, mode);
    exit(2);
  }
}

/* A NaN wins, wherever it comes from. */
static void tryNan(void) {
  for (int from = 0; from < ranks; ++from) {
    Row row = onDevice(1, rank == from ? 0x7fc00000 : 0x3f800000);
    mgpuCommAllReduce(1, &row.head, 1, &row.head, MGPU_TYPE_F32,
                      MGPU_REDUCE_MAX, comm, NULL);
    REQUIRE((firstOf(row) & 0x7fc00000) == 0x7fc00000);
    mgpuMemFree(row.head.aligned, NULL);
  }
}

/* The arguments are the number of cases, and of modes. */
int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  const int cases = (int)strtol(argv[1], NULL, 10);
  comm = mgpuCommWorld();
  rank = mgpuCommRank(comm);
  ranks = mgpuCommSize(comm);
  seeds[0] = ranks;
  seeds[1] = 100 + rank;
  for (int number = 0; number < cases; ++number)
    tryOne(number, (int)strtol(argv[2], NULL, 10));
  tryNan();
  if (sumOf(1, comm) == ranks && rank == 0)
    printf("%d ranks are right\n", ranks);
  return 0;
}
