// A wgmma is computed at once. It is a fault if its result is used, or its
// operands change, before the wait for its group.

#include "Backend/Cpu/Worker.h"

#include <algorithm>
#include <cstring>

namespace mgpu::backend::cpu {

uint64_t Async::digestOf(uint32_t thread, Site site,
                         std::span<const SharedMatrix> operands) const {
  const auto *shared = static_cast<const char *>(blockOf(thread).shared);
  uint64_t digest = 0;
  for (const SharedMatrix &matrix : operands)
    matrix.forEachChunk([&](size_t offset, uint32_t, uint32_t) {
      if (offset + SharedMatrix::chunkBytes > worker.sharedBytes)
        failAt(thread, site, "the descriptor ",
               formatAddress(matrix.descriptor), " leads past the block's ",
               worker.sharedBytes, " bytes of workgroup memory, in the wgmma");
      uint64_t words[2];
      std::memcpy(words, shared + offset, sizeof words);
      for (uint64_t word : words)
        digest = (std::rotl(digest, 29) ^ word) * 0x9e3779b97f4a7c15;
    });
  return digest;
}

void Async::runInWarpgroup(uint32_t first, Thread *threads) {
  const Operands &operands = operandsOf(*threads);
  const Form &form = *operands.form;
  Warpgroup &warpgroup = warpgroups[first];
  if (form.kind == Form::WgmmaCommit) {
    ++warpgroup.committed;
    return;
  }
  if (form.kind == Form::Wgmma) {
    Product &product = warpgroup.products.emplace_back(
        Product{.group = warpgroup.committed + 1,
                .operands = sharedMatricesOf(operands),
                .site = form.site});
    product.digest = digestOf(first, form.site, product.operands);
    const void *shared = blockOf(first).shared;
    if (worker.accesses)
      product.done = worker.accesses->addProduct(
          first, form.site, addressOf(shared), product.operands);
    multiplyInWarpgroup(threads, static_cast<const char *>(shared));
    for (Thread &thread : std::span(threads, warpgroupSize))
      thread.result = product.group;
    return;
  }
  const uint64_t left = std::min<uint64_t>(
      operands.scalars[Operands::GroupsLeft], warpgroup.committed);
  warpgroup.finished =
      std::max<uint32_t>(warpgroup.finished, warpgroup.committed - left);
  Clock done;
  for (auto &products = warpgroup.products;
       !products.empty() && products.front().group <= warpgroup.finished;
       products.pop_front()) {
    const Product &product = products.front();
    if (digestOf(first, product.site, product.operands) != product.digest)
      failAt(first, form.site, "an operand of the wgmma", at(product.site),
             " is overwritten while in use, before the wait");
    done = unite(done, product.done);
  }
  for (uint32_t warp = 0; done && warp < warpgroupSize / warpSize; ++warp)
    order()->acquire(first / warpSize + warp, ~0U, done);
}

void Async::requireProduct(uint32_t thread, Site site, uint32_t group) {
  if (group == 0)
    return;
  const Warpgroup &warpgroup =
      std::prev(warpgroups.upper_bound(thread))->second;
  if (group > warpgroup.finished)
    failAt(
        thread, site, "the result of the wgmma",
        at(std::ranges::find(warpgroup.products, group, &Product::group)->site),
        " needs a wgmma.wait_group that covers it before it is used");
}

} // namespace mgpu::backend::cpu
