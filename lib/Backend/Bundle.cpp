#include "Backend/Bundle.h"

#include "Backend/Image.h"
#include "Support/Address.h"

#include <charconv>

namespace mgpu::backend {

static constexpr std::string_view bundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
static constexpr size_t mostBundled = 1024, bundledAlignment = 16;

namespace {
/// A name follows it: a kind, a triple, two hyphens and the chip.
struct BundleEntry {
  uint64_t offset, bytes, nameBytes;
};
} // namespace

bool isBundle(std::string_view image) { return image.starts_with(bundleMagic); }

Bundle readBundle(std::string_view image) {
  const auto count = readAt<uint64_t>(image, bundleMagic.size());
  if (count == 0 || count > mostBundled)
    fail(Failure::InvalidImage, "the bundle is corrupt: it claims to hold ",
         count, " images, not from 1 to ", mostBundled);
  Bundle bundle;
  for (size_t at = bundleMagic.size() + sizeof count;
       bundle.chips.size() < count;) {
    auto entry = readAt<BundleEntry>(image, at);
    std::string_view name = slice(image, at + sizeof entry, entry.nameBytes);
    at += sizeof entry + name.size();
    if (size_t gap = name.find("--"); gap != name.npos)
      name.remove_prefix(gap + 2);
    bundle.chips.emplace_back(name);
    bundle.images.push_back(slice(image, entry.offset, entry.bytes));
  }
  return bundle;
}

std::string writeBundle(const Bundle &bundle) {
  std::string all(bundleMagic);
  auto append = [&](const auto &value) {
    all.append(reinterpret_cast<const char *>(&value), sizeof value);
  };
  append(uint64_t{bundle.chips.size()});
  std::vector<std::string> names;
  size_t end = all.size();
  for (const std::string &chip : bundle.chips) {
    names.push_back((chip.starts_with("gfx") ? "hipv4-amdgcn-amd-amdhsa--"
                                             : "openmp-nvptx64-nvidia-cuda--") +
                    chip);
    end += sizeof(BundleEntry) + names.back().size();
  }
  for (size_t i = 0; i < names.size(); ++i) {
    end = roundUp(end, bundledAlignment);
    append(BundleEntry{end, bundle.images[i].size(), names[i].size()});
    all += names[i];
    end += bundle.images[i].size();
  }
  for (std::string_view image : bundle.images) {
    all.resize(roundUp(all.size(), bundledAlignment));
    all += image;
  }
  return all;
}

/// 90 for sm_90a, and 0 for another vendor's chip.
static unsigned numberOfChip(std::string_view chip) {
  unsigned number = 0;
  if (chip.starts_with("sm_"))
    std::from_chars(chip.begin() + 3, chip.end(), number);
  return number;
}

/// The higher the better, and 0 if the code does not run there.
static uint64_t rankOfChip(std::string_view chip,
                           std::string_view architecture) {
  const uint64_t own = numberOfChip(architecture), other = numberOfChip(chip);
  if (own == 0 || other == 0)
    return chip == architecture;
  // A letter ties code to one chip, or to the later ones of its family.
  const bool isExact = chip.ends_with('a'), isFamily = chip.ends_with('f');
  if (other > own || (isExact && other != own) ||
      (isFamily && other / 10 != own / 10))
    return 0;
  return 3 * other + (isExact ? 2 : isFamily);
}

std::optional<size_t> bestFit(std::span<const std::string> chips,
                              std::string_view architecture) {
  std::optional<size_t> best;
  uint64_t bestRank = 0;
  for (size_t i = 0; i < chips.size(); ++i)
    if (uint64_t rank = rankOfChip(chips[i], architecture); rank > bestRank) {
      best = i;
      bestRank = rank;
    }
  return best;
}

} // namespace mgpu::backend
