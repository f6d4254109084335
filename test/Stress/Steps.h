// The steps of the mix. Each leaves the worker's models true.

#ifndef MGPU_TEST_STRESS_STEPS_H
#define MGPU_TEST_STRESS_STEPS_H

#include "Stress/Worker.h"

namespace mgpu::test {

struct Step {
  const char *name;
  /// How many of it each worker gets, on average, in each half of a round.
  double share;
  void (*run)(Worker &);
};

using Steps = std::vector<Step>;
Steps memorySteps(), kernelSteps(), orderSteps(), memRefSteps(), sparseSteps();

/// Work on a random part of a buffer, all of which a graph can hold.
Effect queueFill(Worker &worker, Buffer &buffer);
Effect queueCopy(Worker &worker, Buffer &to, const Buffer &from);
Effect queueKernel(Worker &worker, Buffer &to, const Buffer &from);

void loadKernels(Setting &setting);
void *mapTensor(void *tensor, int64_t box);
/// Takes the buffers that were left for other workers, and checks that every
/// callback has run.
void collectLeftovers(Worker &worker);

} // namespace mgpu::test

#endif
