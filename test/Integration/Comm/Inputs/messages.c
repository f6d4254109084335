/* Seeded messages between all ranks, from and to host and device memory. Each
   rank posts its own in an order that keeps only MPI's rule: those of one pair
   with one tag match in order. It waits for them in any order, with an
   all-reduce among the waits. */

#include "ranks.h"

enum { Messages = 24, Tags = 3, Untouched = -1 };

typedef struct {
  int from, to, tag, count, isPosted[2];
  Row rows[2];
  MgpuMpiRequest requests[2];
} Message;

static uint64_t seeds[2];
static int draw(int which, int bound) {
  seeds[which] = seeds[which] * 6364136223846793005U + 1442695040888963407U;
  return (int)((seeds[which] >> 33) % (uint64_t)bound);
}

/* Side 0 sends. A receive has room for more than it gets. */
static void post(Message *one, int side, int value, MgpuComm comm) {
  const int stride = 1 + draw(1, 2), room = one->count + side * 3,
            words = room * stride + 1;
  void *data = draw(1, 4) ? mgpuMemAlloc(words * sizeof value, NULL, 0)
                          : mgpuMemAllocHost(words * sizeof value);
  mgpuMemset32(data, side ? Untouched : value, words, NULL);
  mgpuStreamSynchronize(NULL);
  Row *row = &one->rows[side];
  *row = rowOf(data, room, stride);
  one->isPosted[side] = 1;
  one->requests[side] = side ? mgpuMpiIrecv(1, &row->head, MGPU_TYPE_I32,
                                            one->from, one->tag, comm, NULL)
                             : mgpuMpiIsend(1, &row->head, MGPU_TYPE_I32,
                                            one->to, one->tag, comm, NULL);
}

static void finish(Message *one, int side, int value) {
  const Row row = one->rows[side];
  const int64_t words = row.size * row.stride + 1;
  REQUIRE(mgpuMpiWait(one->requests[side], NULL));
  int32_t *found = malloc(words * sizeof *found);
  mgpuMemcpy(found, row.head.aligned, words * sizeof *found, NULL);
  mgpuStreamSynchronize(NULL);
  for (int64_t i = 0; side && i < words; ++i)
    REQUIRE(found[i] == (i % row.stride == 0 && i / row.stride < one->count
                             ? value
                             : Untouched));
  free(found);
  mgpuMemFree(row.head.aligned, NULL);
  one->requests[side] = 0;
}

static int mayPost(const Message *all, const Message *one, int side) {
  for (; all != one; ++all)
    if (!all->isPosted[side] && all->from == one->from && all->to == one->to &&
        all->tag == one->tag)
      return 0;
  return !one->isPosted[side];
}

static void tryRound(int round, MgpuComm comm) {
  static const int counts[] = {0, 1, 12, 300, 40000};
  const int rank = mgpuCommRank(comm), ranks = mgpuCommSize(comm);
  Message all[Messages];
  int own = 0;
  memset(all, 0, sizeof all);
  for (Message *one = all; one != all + Messages; ++one) {
    one->from = draw(0, ranks);
    one->to = draw(0, ranks);
    one->tag = draw(0, Tags);
    one->count = counts[draw(0, 5)];
    own += (one->from == rank) + (one->to == rank);
  }
  for (int left = own; left != 0;) {
    const int i = draw(1, Messages), side = draw(1, 2);
    if ((side ? all[i].to : all[i].from) == rank && mayPost(all, &all[i], side))
      post(&all[i], side, round * Messages + i, comm), --left;
  }
  const int reducesAt = draw(1, own + 1);
  for (int left = own, hasReduced = 0; left != 0 || !hasReduced;) {
    const int i = draw(1, Messages), side = draw(1, 2);
    if (left == reducesAt && !hasReduced++) {
      Row row = onDevice(1, 1);
      mgpuMpiAllReduce(1, &row.head, 1, &row.head, MGPU_TYPE_I32,
                       MGPU_REDUCE_ADD, comm, NULL);
      REQUIRE(firstOf(row) == ranks);
      mgpuMemFree(row.head.aligned, NULL);
    } else if (all[i].requests[side]) {
      finish(&all[i], side, round * Messages + i), --left;
    }
  }
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  MgpuComm comm = mgpuCommWorld();
  seeds[1] = 1 + mgpuCommRank(comm);
  for (int round = 0; round < strtol(argv[1], NULL, 10); ++round)
    tryRound(round, comm);
  REQUIRE(mgpuMpiBarrier(comm, NULL));
  if (mgpuCommRank(comm) == 0)
    puts("all have arrived");
  return 0;
}
