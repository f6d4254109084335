// Gives the input to every reader of images.

#include "Backend/Bundle.h"
#include "Backend/Cuda/ImageSummary.h"
#include "Backend/Cuda/PtxReach.h"
#include "Backend/Hip/CodeObject.h"
#include "Backend/Hip/MessagePack.h"
#include "Backend/Image.h"
#include "Fuzz/Property.h"

#include <algorithm>
#include <tuple>

using namespace mgpu;
using namespace mgpu::backend;

/// What `read` makes of a copy of the exact size, unless it refuses that.
template <typename Read>
static auto outcomeOf(Read read, std::string_view image)
    -> std::optional<decltype(read(image))> {
  std::vector<char> copy(image.size());
  image.copy(copy.data(), copy.size());
  try {
    return read({copy.data(), copy.size()});
  } catch (const Error &error) {
    property(error.failure == Failure::InvalidImage && *error.what(),
             "a refusal says that the image is invalid, and why");
    return std::nullopt;
  }
}

static void checkPtx(const std::string &ptx) {
  std::set<std::string> contained = cuda::findSelfContainedKernels(ptx);
  if (contained.empty())
    return;
  // A directive that lacks its operand takes the next word for it.
  cuda::ImageSummary summary = cuda::summarize(".version 8.0\n" + ptx);
  property(std::ranges::includes(summary.kernelNames, contained) ||
               std::ranges::any_of(
                   summary.architectures,
                   [](auto &name) { return name.ends_with(".entry"); }),
           "both readers of PTX find the same kernels");
  std::string calling;
  for (char c : ptx)
    calling +=
        c == '{' ? std::string_view("{;call f;") : std::string_view(&c, 1);
  property(cuda::findSelfContainedKernels(calling).empty(),
           "no kernel with a call is self-contained");
}

static auto readForCuda(std::string_view image) {
  cuda::ImageSummary summary = cuda::summarize(image);
  // A larger claim would only be slow.
  std::string ptx =
      summary.ptx.unpackedBytes <= 1 << 20 ? summary.ptx.unpack() : "";
  property(summary.ptx.packing == cuda::ImageSummary::Ptx::Plain ||
               ptx.empty() || ptx.size() == summary.ptx.unpackedBytes,
           "packed PTX comes out whole or not at all");
  return std::tuple(ptx.substr(0, ptx.find('\0')), summary.architectures,
                    summary.kernelNames, summary.parameterCounts,
                    summary.mayHaveGlobals, summary.mayPrint);
}

static auto readForHip(std::string_view image) {
  hip::CodeObject object = hip::readCodeObject(image);
  return std::tuple(object.target, object.kernels, object.mayHaveGlobals,
                    object.mayPrint);
}

/// A driver is given no size, so an image that is accepted must hold all that
/// its headers declare, and nothing after that may matter.
template <typename Read>
static auto checkExtent(Read read, std::string_view image) {
  auto outcome = outcomeOf(read, image);
  if (!outcome)
    return outcome;
  std::string longer = std::string(image) + '\0' + ".entry junk() {}";
  size_t size = measureImage(longer.c_str());
  property(size <= image.size(), "an image is measured within its bytes");
  property(outcomeOf(read, image.substr(0, size)) == outcome &&
               outcomeOf(read, longer) == outcome,
           "what follows an image does not matter");
  property(formatOf(image) == ImageFormat::Text ||
               !outcomeOf(read, image.substr(0, size - 1)),
           "a binary that lacks a byte is refused");
  return outcome;
}

static size_t packedSize(std::string_view bytes) {
  std::string_view rest = bytes;
  hip::Packed::read(rest);
  return bytes.size() - rest.size();
}

static auto readParts(std::string_view image) {
  Bundle bundle = readBundle(image);
  bestFit(bundle.chips, "sm_90");
  return std::vector<std::string>(bundle.images.begin(), bundle.images.end());
}

void checkInput(std::string_view input) {
  const std::string whole = writeBundle({{"sm_90", "cpu"}, {"x", input}});
  property(readParts(whole).back() == input, "a bundle gives its images back");
  // After the magic, the input is a table of contents.
  outcomeOf(readParts, whole.substr(0, 24).append(input));
  if (isBundle(input))
    return;
  auto forCuda = checkExtent(readForCuda, input);
  auto forHip = checkExtent(readForHip, input);
  property(!forCuda || !forHip, "no image is for both vendors");
  if (forCuda)
    checkPtx(std::get<0>(*forCuda));
  if (auto size = outcomeOf(packedSize, input))
    property(outcomeOf(packedSize, input.substr(0, *size)) == size &&
                 !outcomeOf(packedSize, input.substr(0, *size - 1)),
             "a packed value needs all its bytes, and no more");
}
