// A fixture for tests of graphs.

#ifndef MGPU_TEST_UNIT_CONTRACT_GRAPHFIXTURE_H
#define MGPU_TEST_UNIT_CONTRACT_GRAPHFIXTURE_H

#include "Unit/Contract/OrderFixture.h"

namespace mgpu::test {

template <typename Code>
MgpuGraph capture(Code code) {
  mgpuGraphBegin();
  code();
  return mgpuGraphEnd();
}

inline uint64_t bytesInUse() {
  return mgpuMemGetUsage(0, MGPU_MEMORY_DEVICE)->inUseBytes;
}

class Graph : public OrderFixture {
protected:
  /// Adds 3 to the word through temporaries, with every kind of wait, a module
  /// of its own as in MLIR 19, and a stream that it leaks.
  void addThree() {
    MgpuModule module = loadStateless();
    MgpuFunction add = mgpuModuleGetFunction(module, "add");
    MgpuStream first = mgpuStreamCreate(), second = mgpuStreamCreate();
    MgpuEvent event = mgpuEventCreate();
    uint32_t *temporary = deviceWords(1, first);
    mgpuMemcpy(temporary, word, 4, first);
    mgpuEventRecord(event, first);
    mgpuStreamWaitEvent(second, event);
    launch(second, add, temporary, 1u, 1u);
    mgpuStreamSynchronize(second);
    launch(first, add, temporary, 1u, 1u);
    mgpuEventRecord(event, first);
    mgpuEventSynchronize(event);
    mgpuEventDestroy(event);
    mgpuMemcpy(word, temporary, 4, second);
    mgpuMemFree(temporary, second);
    mgpuStreamDestroy(first);
    mgpuStreamDestroy(second);
    launch(mgpuStreamCreate(), add, word, 1u, 1u);
    mgpuModuleUnload(module);
  }

  /// The call must fail in a capture, and the runtime still work afterwards.
  template <typename Call>
  void expectUncapturable(Call call, const char *cause) {
    uint64_t before = bytesInUse();
    mgpuGraphBegin();
    addThree();
    expectError(call, MGPU_ERROR_INVALID_ARGUMENT, {"captur", cause});
    expectError([] { EXPECT_EQ(mgpuGraphEnd(), nullptr); },
                MGPU_ERROR_INVALID_ARGUMENT, {"incomplete", cause});
    EXPECT_EQ(bytesInUse(), before);
    MgpuGraph graph = capture([&] { addThree(); });
    EXPECT_EQ(seenOn(mgpuGraphLaunch(graph, nullptr)), latest += 3);
    mgpuGraphDestroy(graph);
  }
};

} // namespace mgpu::test

#endif
