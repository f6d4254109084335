#include "Runtime/Heap.h"

#include <algorithm>
#include <gmock/gmock.h>
#include <map>
#include <random>

using namespace mgpu;
using testing::IsEmpty;

namespace {

constexpr size_t unit = 256;
constexpr Address base = 0x100000;

/// In units from `base`.
Range units(size_t begin, size_t end) {
  return {base + begin * unit, base + end * unit};
}

class HeapBooks : public testing::Test {
protected:
  Address allocate(size_t bytes, Heap::SlabKind kind = Heap::Small) {
    return heap.allocate(pool, bytes, kind);
  }

  Heap::Segment at(Address address) const {
    std::optional<Heap::Segment> segment = heap.find(address);
    if (!segment)
      throw std::out_of_range("the address is in no slab");
    return *segment;
  }

  /// Says if that left the block's slab empty.
  bool release(Address block) {
    Heap::Segment segment = at(block);
    size_t before = segment.pool->emptySlabCount;
    heap.release(segment);
    return segment.pool->emptySlabCount == before + 1;
  }

  Heap::Pool pool;
  Heap heap;
};

/// A slab as a plain list of its blocks.
struct ModelSlab {
  Heap::Pool *pool;
  Heap::SlabKind kind;
  Range range;
  /// The bytes asked for, by address.
  std::map<Address, size_t> blocks;

  /// Blocks and the holes between them, each with the bytes asked for.
  std::vector<std::pair<Range, size_t>> segments() const {
    std::vector<std::pair<Range, size_t>> all;
    Address end = range.begin;
    for (auto [begin, bytes] : blocks) {
      if (begin != end)
        all.push_back({{end, begin}, 0});
      end = begin + roundUp(bytes, pool->granularity);
      all.push_back({{begin, end}, bytes});
    }
    if (end != range.end)
      all.push_back({{end, range.end}, 0});
    return all;
  }
};

class HeapProperty : public HeapBooks,
                     public testing::WithParamInterface<unsigned> {
protected:
  void allocateLike(const ModelSlab &like, size_t bytes) {
    size_t best = SIZE_MAX;
    std::vector<std::pair<ModelSlab *, Range>> holes;
    for (ModelSlab &slab : slabs)
      for (auto [range, requested] : slab.segments())
        if (slab.pool == like.pool && slab.kind == like.kind &&
            requested == 0 && range.size() >= bytes) {
          holes.emplace_back(&slab, range);
          best = std::min(best, range.size());
        }

    Address block = heap.allocate(*like.pool, bytes, like.kind);
    ASSERT_EQ(block == 0, holes.empty());
    if (block == 0)
      return;
    // Any place in any of the smallest holes will do.
    auto chosen = std::ranges::find_if(holes, [&](const auto &hole) {
      return hole.second.begin <= block && block + bytes <= hole.second.end;
    });
    ASSERT_NE(chosen, holes.end());
    EXPECT_EQ(chosen->second.size(), best);
    EXPECT_EQ(block % like.pool->granularity, 0u);
    chosen->first->blocks[block] = bytes;
  }

  void expectBooksMatch(const Heap::Pool &of) {
    size_t reserved = 0, inUse = 0;
    std::vector<Range> empty;
    for (const ModelSlab &slab : slabs) {
      if (slab.pool != &of)
        continue;
      reserved += slab.range.size();
      if (slab.blocks.empty())
        empty.push_back(slab.range);
      for (auto [range, requested] : slab.segments()) {
        inUse += requested ? range.size() : 0;
        for (Heap::Segment found : {at(range.begin), at(range.end - 1)})
          ASSERT_TRUE(found.range == range && found.requested == requested &&
                      found.slab == slab.range && found.pool == &of &&
                      found.slabKind == slab.kind);
      }
    }
    EXPECT_EQ(of.reserved, reserved);
    EXPECT_EQ(of.inUse, inUse);
    EXPECT_TRUE(std::ranges::is_permutation(heap.emptySlabs(of), empty));
  }

  Heap::Pool paged{/*device=*/1, Heap::Managed, /*granularity=*/1024};
  std::vector<ModelSlab> slabs;
};

} // namespace

TEST_F(HeapBooks, AnEmptyHeapOwnsNothingAndGivesNothing) {
  EXPECT_FALSE(heap.find(base));
  EXPECT_EQ(allocate(1), 0u);
  EXPECT_THAT(heap.emptySlabs(pool), IsEmpty());
}

TEST_F(HeapBooks, OnlyAddressesInASlabAreFound) {
  heap.addSlab(pool, units(0, 4), Heap::Small);
  heap.addSlab(pool, units(8, 12), Heap::Small);
  for (Range slab : {units(0, 4), units(8, 12)}) {
    EXPECT_FALSE(heap.find(slab.begin - 1));
    EXPECT_EQ(at(slab.begin).slab, slab);
    EXPECT_EQ(at(slab.end - 1).slab, slab);
    EXPECT_FALSE(heap.find(slab.end));
  }
}

TEST_F(HeapBooks, ABlockIsRoundedUpButKeepsTheSizeAskedFor) {
  heap.addSlab(pool, units(0, 8), Heap::Small);
  Address block = allocate(unit + 1);
  Heap::Segment padding = at(block + 2 * unit - 1);
  EXPECT_FALSE(padding.isFree());
  EXPECT_EQ(padding.range, (Range{block, block + 2 * unit}));
  EXPECT_EQ(padding.block(), (Range{block, block + unit + 1}));
  EXPECT_EQ(pool.inUse, 2 * unit);
  EXPECT_EQ(pool.cached(), 6 * unit);
}

TEST_F(HeapBooks, ASizeThatWouldWrapAroundDoesNotFit) {
  heap.addSlab(pool, units(0, 8), Heap::Small);
  for (size_t bytes : {8 * unit + 1, SIZE_MAX - 1, SIZE_MAX})
    EXPECT_EQ(allocate(bytes), 0u);
}

TEST_F(HeapBooks, TheSmallestHoleThatFitsIsTaken) {
  for (Range slab : {units(0, 8), units(10, 12), units(20, 24)})
    heap.addSlab(pool, slab, Heap::Small);
  EXPECT_EQ(at(allocate(3 * unit)).slab, units(20, 24));
  EXPECT_EQ(at(allocate(unit)).slab, units(20, 24));
  EXPECT_EQ(at(allocate(unit)).slab, units(10, 12));
  EXPECT_EQ(at(allocate(2 * unit)).slab, units(0, 8));
}

TEST_F(HeapBooks, BlocksMergeInWhateverOrderTheyAreReleased) {
  heap.addSlab(pool, units(0, 4), Heap::Small);
  std::array order{0, 1, 2, 3};
  do {
    std::array blocks{allocate(1), allocate(1), allocate(1), allocate(1)};
    EXPECT_EQ(allocate(1), 0u);
    for (int i : order)
      EXPECT_EQ(release(blocks[i]), i == order.back());
    EXPECT_EQ(at(base).range, units(0, 4));
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(HeapBooks, SlabsThatTouchAreNeverMerged) {
  heap.addSlab(pool, units(0, 2), Heap::Small);
  heap.addSlab(pool, units(2, 4), Heap::Small);
  for (Address block : {allocate(2 * unit), allocate(2 * unit)})
    EXPECT_TRUE(release(block));
  EXPECT_EQ(allocate(3 * unit), 0u);
}

TEST_F(HeapBooks, ABlockTakesAllOfADedicatedSlab) {
  Range slab{base, base + 1001};
  heap.addSlab(pool, slab, Heap::Dedicated);
  EXPECT_EQ(allocate(1), 0u);
  EXPECT_EQ(allocate(1001, Heap::Dedicated), base);
  EXPECT_EQ(at(base).range, slab);
  EXPECT_EQ(pool.cached(), 0u);
  EXPECT_FALSE(heap.find(slab.end));
  EXPECT_TRUE(release(base));
}

TEST_F(HeapBooks, SmallAndLargeBlocksAskForDifferentSlabs) {
  EXPECT_EQ(Heap::slabKindFor(1), Heap::Small);
  EXPECT_EQ(Heap::slabKindFor(256 * mebibyte), Heap::Large);
}

TEST_F(HeapBooks, AFlagLastsAsLongAsItsBlock) {
  heap.addSlab(pool, units(0, 2), Heap::Small);
  Address flagged = allocate(1), other = allocate(1);
  heap.flag(flagged);
  EXPECT_TRUE(at(flagged).flagged);
  EXPECT_FALSE(at(other).flagged);
  release(flagged);
  EXPECT_FALSE(at(allocate(1)).flagged);
}

TEST_F(HeapBooks, ARemovedSlabTakesItsBlocksAndHolesWithIt) {
  heap.addSlab(pool, units(0, 4), Heap::Small);
  Address block = allocate(1);
  heap.removeSlab(units(0, 4));
  EXPECT_FALSE(heap.find(block));
  EXPECT_EQ(allocate(1), 0u);
  EXPECT_EQ(pool.reserved, 0u);
  EXPECT_EQ(pool.inUse, 0u);
}

TEST_F(HeapBooks, ANewSlabReplacesThoseItOverlapsButNotThoseItTouches) {
  for (Range slab : {units(0, 2), units(2, 5), units(5, 9), units(9, 11)})
    heap.addSlab(pool, slab, Heap::Small);
  allocate(4 * unit);
  Heap::Pool other;
  heap.addSlab(other, units(2, 6), Heap::Large);
  heap.addSlab(other, units(8, 9), Heap::Small);
  EXPECT_THAT(heap.emptySlabs(pool),
              testing::UnorderedElementsAre(units(0, 2), units(9, 11)));
  EXPECT_EQ(pool.reserved, 4 * unit);
  EXPECT_EQ(pool.inUse, 0u);
  EXPECT_EQ(at(units(2, 6).begin).pool, &other);
  EXPECT_FALSE(heap.find(units(6, 8).begin));
}

TEST_P(HeapProperty, AgreesWithAPlainListOfBlocks) {
  std::mt19937 random(GetParam());
  // They all touch, so a merge over an edge would show.
  for (size_t i = 0; i < 8; ++i) {
    slabs.push_back({i % 2 ? &pool : &paged, i < 2 ? Heap::Large : Heap::Small,
                     units(i * 64, i * 64 + 64)});
    heap.addSlab(*slabs[i].pool, slabs[i].range, slabs[i].kind);
  }
  for (int step = 0; step < 1500 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    ModelSlab &slab = slabs[random() % slabs.size()];
    // Phases that fill the heap alternate with phases that empty it.
    if (random() % 10 < (step / 250 % 2 ? 2u : 7u)) {
      allocateLike(slab, 1 + random() % (unit << random() % 7));
    } else if (random() % 50 == 0) {
      heap.removeSlab(slab.range);
      EXPECT_FALSE(heap.find(slab.range.begin));
      heap.addSlab(*slab.pool, slab.range, slab.kind);
      slab.blocks.clear();
    } else if (!slab.blocks.empty()) {
      Address block =
          std::next(slab.blocks.begin(), random() % slab.blocks.size())->first;
      slab.blocks.erase(block);
      EXPECT_EQ(release(block), slab.blocks.empty());
    }
    expectBooksMatch(*slab.pool);
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, HeapProperty, testing::Values(1, 2, 3));
