// The functions that compiled kernels call.

#include "Backend/Cpu/Print.h"
#include "Backend/Cpu/Worker.h"
#include "Support/Clock.h"
#include "Support/Guard.h"

namespace mgpu::backend::cpu {

namespace {

/// No exception can pass a kernel's frames.
template <typename Action>
[[gnu::always_inline]] inline auto escapingOnError(Action action) {
  char message[longestEscapeMessage];
  try {
    return action();
  } catch (const std::exception &error) {
    std::snprintf(message, sizeof message, "%s", error.what());
  }
  escapeGuard(message);
}

void failAssertion(const Block &block, uint32_t thread, Address message,
                   Address file, uint32_t line) {
  escapingOnError([&] {
    const std::string_view text = elementsAt<char>(message);
    const std::string place = concat(elementsAt<char>(file), ':', line);
    const Worker &worker = *block.worker;
    // mgpu-check puts these behind the access.
    if (worker.accesses && text.starts_with(findingPrefix))
      fail(Failure::KernelFault, text, "; it is at ", place, ", in ",
           describeThread(block, thread), " of kernel '", worker.code.name,
           "', and lands in ", worker.accesses->describeLastBuffer());
    fail(Failure::KernelFault, place, ": assertion '", text, "' failed in ",
         describeThread(block, thread));
  });
}

void reach(const Block &block, uint32_t thread, Address address, size_t bytes,
           Site site) {
  escapingOnError([&] {
    Worker &worker = *block.worker;
    if (bytes == 0 || worker.canReach({address, address + bytes}))
      return;
    const std::string &place = worker.program.places[site.place];
    fail(Failure::KernelFault, place, place.empty() ? "" : ": ",
         "an illegal memory access in ", describeThread(block, thread), " at ",
         worker.describeStray(address));
  });
}

Address allocateInKernel(const Block &block, uint32_t, size_t bytes) {
  Host &host = block.worker->host;
  Address address = 0;
  if (bytes != 0 && attempt([&] {
        address = host.map(bytes, MemoryKind::Device, block.worker->ordinal);
      }) &&
      host.sanitizer)
    escapingOnError([&] {
      host.sanitizer->noteNewBlock({address, address + bytes},
                                   MemoryKind::Device);
    });
  return address;
}

void freeInKernel(const Block &block, uint32_t thread, Address address) {
  escapingOnError([&] {
    if (address && !block.worker->host.unmap(address))
      fail(Failure::KernelFault, "a free of ", formatAddress(address),
           ", which is not allocated, in ", describeThread(block, thread));
    if (block.worker->accesses)
      block.worker->accesses->forgetRemoved();
  });
}

/// Calls that member of the worker's Accesses or Async.
template <auto member>
struct Hook;

template <typename Owner, typename Result, typename... Arguments,
          Result (Owner::*member)(Arguments...)>
struct Hook<member> {
  [[gnu::noinline]] static Result call(const Block &block,
                                       Arguments... arguments) {
    Owner *owner = std::get<Owner *>(
        std::pair(block.worker->accesses.get(), block.worker->async.get()));
    return escapingOnError([&] { return (owner->*member)(arguments...); });
  }
};

int64_t readClock(const Block &block) {
  // A loop that waits for a barrier may have a deadline.
  if (block.worker->async)
    ++block.worker->async->changes;
  return steadyNanoseconds();
}

uint32_t narrowFloat(double value, uint32_t type, Fit fit, uint32_t saturates) {
  return encode(Element(type), value, fit, saturates);
}

double widenFloat(uint32_t bits, uint32_t type) {
  return decode(Element(type), bits);
}

template <size_t Bytes>
const char *readWords(const Block &block, uint32_t thread, Address root,
                      Address address, Site site) {
  if (block.worker->accesses->tryAccess<Bytes, /*IsWrite=*/false>(
          thread, root, address, site, /*value=*/nullptr))
    return nullptr;
  return Hook<&Accesses::read>::call(block, thread, root, address, Bytes, site);
}

template <size_t Bytes>
void writeWords(const Block &block, uint32_t thread, Address root,
                Address address, Site site, const char *value) {
  if (!block.worker->accesses->tryAccess<Bytes, /*IsWrite=*/true>(
          thread, root, address, site, value))
    Hook<&Accesses::write>::call(block, thread, root, address, Bytes, site,
                                 value, /*unwritten=*/nullptr);
}

} // namespace

DeviceLibrary deviceLibrary() {
  auto named = [](const char *name, auto *function) {
    return std::pair(name, reinterpret_cast<void *>(function));
  };
  static const std::array all = {
      named("mgpu.print", devicePrintf),
      named("mgpu.failAssertion", failAssertion),
      named("mgpu.malloc", allocateInKernel),
      named("mgpu.free", freeInKernel),
      named("mgpu.reach", reach),
      named("mgpu.read", Hook<&Accesses::read>::call),
      named("mgpu.write", Hook<&Accesses::write>::call),
      named("mgpu.read4", readWords<4>),
      named("mgpu.write4", writeWords<4>),
      named("mgpu.read8", readWords<8>),
      named("mgpu.write8", writeWords<8>),
      named("mgpu.read16", readWords<16>),
      named("mgpu.write16", writeWords<16>),
      named("mgpu.narrow", narrowFloat),
      named("mgpu.widen", widenFloat),
      named("mgpu.readClock", readClock),
      named("mgpu.async.copy", Hook<&Async::copy>::call),
      named("mgpu.async.copyBulk", Hook<&Async::copyBulk>::call),
      named("mgpu.async.copyTensor", Hook<&Async::copyTensor>::call),
      named("mgpu.async.commit", Hook<&Async::commit>::call),
      named("mgpu.async.wait", Hook<&Async::wait>::call),
      named("mgpu.async.awaitReads", Hook<&Async::awaitReads>::call),
      named("mgpu.async.invalidate", Hook<&Async::invalidate>::call),
      named("mgpu.async.initBarrier", Hook<&Async::initBarrier>::call),
      named("mgpu.async.arrive", Hook<&Async::arrive>::call),
      named("mgpu.async.arriveAfterCopies",
            Hook<&Async::arriveAfterCopies>::call),
      named("mgpu.async.test", Hook<&Async::test>::call),
      named("mgpu.async.arriveAtCluster", Hook<&Async::arriveAtCluster>::call),
      named("mgpu.async.testCluster", Hook<&Async::testCluster>::call),
      named("mgpu.async.requireProduct", Hook<&Async::requireProduct>::call),
      named("mgpu.observe", Hook<&Accesses::observe>::call),
      named("mgpu.fence", Hook<&Accesses::fence>::call),
      named("mgpu.failUnwritten", Hook<&Accesses::failUnwritten>::call),
      named("mgpu.addPrivate", Hook<&Accesses::addPrivate>::call),
      named("mgpu.markWritten", Hook<&Accesses::markWritten>::call)};
  return all;
}

} // namespace mgpu::backend::cpu
