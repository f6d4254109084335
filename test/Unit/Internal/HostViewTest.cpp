// Packing strided host memory in arbitrary pieces.

#include "Runtime/Memory/HostView.h"
#include "Support/View.h"

#include <gmock/gmock.h>

using namespace mgpu;
using namespace mgpu::test;

TEST(HostView, PiecesMayStartAndEndInsideRuns) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    int64_t bytes = random.pick({1, 2, 4, 8, 5});
    View shape =
        View::random(random, randomSizes(random, round % 5, 100), false);
    std::string memory(shape.end() * bytes, '\0'), expected;
    std::ranges::generate(memory, std::ref(random));
    for (int64_t offset : shape.offsets())
      expected += memory.substr(offset * bytes, bytes);
    HostView view(addressOf(&memory[shape.offset * bytes]), bytes);
    for (int64_t i = shape.rank(); i-- != 0;)
      view.repeat(shape.sizes[i], shape.strides[i] * bytes);
    ASSERT_EQ(view.bytes(), expected.size());

    std::string packed(expected.size(), '\0'), before = memory;
    auto inPieces = [&](auto move) {
      for (size_t at = 0, size = 0; at < packed.size(); at += size) {
        size = std::min<size_t>(1 + random.upTo(40), packed.size() - at);
        (view.*move)(&packed[at], at, size);
      }
    };
    inPieces(&HostView::pack);
    ASSERT_EQ(packed, expected) << shape;
    for (int64_t offset : shape.offsets())
      memory.replace(offset * bytes, bytes, bytes, '\0');
    inPieces(&HostView::unpack);
    ASSERT_EQ(memory, before) << shape;
  }
}
