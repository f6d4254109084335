// MGPU_CHECK's look at the memory of copies, fills and products.

#include "Backend/Cpu/Arena.h"
#include "Backend/Cpu/Check/Races.h"
#include "Support/Error.h"

namespace mgpu::backend::cpu {

namespace {

constexpr size_t checkedChunkBytes = 64 * size_t{1024};

struct Piece {
  Address begin;
  size_t bytes;
  bool isWrite;
  /// As in Footprint.
  Address source;
  bool needsWrittenBytes;
};

class FootprintCheck {
public:
  FootprintCheck(Sanitizer &sanitizer, const std::shared_ptr<QueuedWork> &work)
      : sanitizer(sanitizer),
        races(sanitizer, work, /*threadCount=*/1, /*ignoresOwn=*/true) {
    races.beginBlock(0);
  }

  void check(const Piece &piece) {
    const Address begin = translate(piece.begin),
                  from = translate(piece.source);
    const auto source =
        from ? touch(from, piece.bytes, /*isWrite=*/false) : nullptr;
    const auto region = touch(begin, piece.bytes, piece.isWrite);
    if (!region)
      return;
    if (piece.isWrite)
      return region->setUnwritten(
          begin, piece.bytes,
          source ? source->findUnwritten(from, piece.bytes) : nullptr);
    if (const char *marks = region->findUnwritten(begin, piece.bytes);
        marks && piece.needsWrittenBytes)
      fail(Failure::KernelFault, findingPrefix,
           "a read of memory that nothing wrote: ",
           races.describe(recordOf(/*isWrite=*/false)), " is at offset ",
           begin - region->range.begin +
               std::string_view(marks, piece.bytes).find_first_not_of('\0'),
           " of ", region->describe());
  }

private:
  Record recordOf(bool isWrite) const {
    return {.isWrite = isWrite, .stamp = races.threads.now};
  }

  /// The runtime has checked the bounds.
  std::shared_ptr<const Region> touch(Address begin, size_t bytes,
                                      bool isWrite) {
    std::shared_ptr<const Region> region = sanitizer.find(begin);
    if (!region || !region->cells ||
        !region->range.contains({begin, begin + bytes}))
      return nullptr;
    if (auto race = races.add(*region, recordOf(isWrite), begin, bytes,
                              /*value=*/nullptr))
      races.report(*region, *race, recordOf(isWrite));
    return region;
  }

  Sanitizer &sanitizer;
  Races races;
};

} // namespace

Task checkFootprint(Sanitizer &sanitizer, std::shared_ptr<QueuedWork> work,
                    const Footprint &footprint, bool areWrites) {
  const Address source = areWrites ? footprint.source : 0;
  std::vector<Piece> pieces;
  for (Range range : areWrites ? footprint.writes : footprint.reads)
    for (size_t at = 0; at < range.size(); at += checkedChunkBytes)
      pieces.push_back(
          {range.begin + at, std::min(checkedChunkBytes, range.size() - at),
           areWrites, source ? source + at : 0, footprint.needsWrittenBytes});
  return {.chunkCount = pieces.size(),
          .run = [&sanitizer, work = std::move(work), pieces](Chunks &chunks) {
            FootprintCheck checker(sanitizer, work);
            for (uint64_t begin = 0, end = 0; chunks.claim(begin, end);)
              for (; begin != end; ++begin)
                checker.check(pieces[begin]);
          }};
}

} // namespace mgpu::backend::cpu
