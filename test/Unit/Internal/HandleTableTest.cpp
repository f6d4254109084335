#include "Runtime/Core/HandleTable.h"

#include <gmock/gmock.h>
#include <random>
#include <set>
#include <thread>

using namespace mgpu;

namespace {

TEST(HandleTable, FindsNothingForWhatItDidNotIssue) {
  HandleTable<int> table(/*tag=*/1, "numbers"), other(/*tag=*/3, "numbers");
  int object = 0;
  EXPECT_EQ(table.find(nullptr), nullptr);
  void *handle = table.add(&object);
  EXPECT_EQ(table.find(handle), &object);
  for (void *stranger : {pointerTo(0), static_cast<void *>(&object),
                         other.add(&object), pointerTo(UINTPTR_MAX)})
    EXPECT_EQ(table.find(stranger), nullptr) << stranger;
  for (int bit = 0; bit < 64; ++bit)
    EXPECT_EQ(table.find(pointerTo(addressOf(handle) ^ Address{1} << bit)),
              nullptr);
}

TEST(HandleTable, AgreesWithAListAndIssuesNoHandleTwice) {
  HandleTable<int> table(/*tag=*/1, "numbers");
  std::mt19937 random(1);
  std::vector<int> objects(10'000);
  std::vector<std::pair<void *, int *>> live;
  std::set<void *> stale;
  // It grows to several chunks of slots.
  for (int &object : objects) {
    live.emplace_back(table.add(&object), &object);
    if (random() % 2) {
      std::swap(live[random() % live.size()], live.back());
      table.remove(live.back().first);
      ASSERT_TRUE(stale.insert(live.back().first).second);
      live.pop_back();
    }
  }
  for (auto [handle, object] : live)
    ASSERT_EQ(table.find(handle), object);
  for (void *handle : stale)
    ASSERT_EQ(table.find(handle), nullptr);
}

TEST(HandleTable, AFullTableFailsUntilAHandleIsRemoved) {
  HandleTable<int> table(/*tag=*/1, "numbers");
  int object = 0;
  void *last = nullptr;
  auto fill = [&] {
    for (int i = 0; i < 1 << 21; ++i)
      last = table.add(&object);
  };
  ASSERT_THAT(fill, testing::ThrowsMessage<Error>(
                        testing::HasSubstr("more than 1048576")));
  table.remove(last);
  EXPECT_EQ(table.find(table.add(&object)), &object);
}

TEST(HandleTable, ThreadsAddFindAndRemoveAtOnce) {
  HandleTable<int> table(/*tag=*/1, "numbers");
  auto work = [&] {
    std::vector<int> objects(3000);
    for (size_t i = 0; i < objects.size(); ++i) {
      void *handle = table.add(&objects[i]);
      ASSERT_EQ(table.find(handle), &objects[i]);
      if (i % 2 == 0)
        continue;
      table.remove(handle);
      ASSERT_EQ(table.find(handle), nullptr);
    }
  };
  std::jthread first(work), second(work), third(work);
}

} // namespace
