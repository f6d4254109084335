// The second try of a call that is out of memory.

#include "Runtime/Runtime.h"

#include <gtest/gtest.h>

using namespace mgpu;

TEST(Retry, FollowsATrimThatAnotherThreadGotToFirst) {
  Runtime &runtime = Runtime::get();
  runtime.modules.unload(runtime.modules.load("cached", std::nullopt));
  int tries = 0;
  auto call = [&](Runtime &) {
    ++tries;
    runtime.trimCaches();
    fail(Failure::OutOfMemory, "no memory");
  };
  EXPECT_THROW(runtime.run(call), Error);
  EXPECT_EQ(tries, 2);
}
