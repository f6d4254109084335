#include "Errors.h"

#include "Allocations.h"
#include "Compiler/Jit.h"
#include "ExecutionEngine/Hosting.h"
#include "Gil.h"
#include "mgpu/Error.h"
#include "mgpu/Memory.h"

#include <atomic>
#include <mutex>
#include <utility>

namespace mgpu::python {
namespace {

thread_local ErrorScope *innermost = nullptr;
std::atomic<uint64_t> scopeCount = 0;

/// A callback cannot tell whose call it serves.
std::atomic<uint64_t> callbackErrorCount = 0;
std::mutex callbackErrorMutex;
std::string callbackError;

void note(const std::string &message) {
  if (innermost)
    return innermost->note(message);
  std::lock_guard lock(callbackErrorMutex);
  callbackError = message;
  ++callbackErrorCount;
}

ErrorScope *running() {
  return innermost && innermost->isRunning ? innermost : nullptr;
}

void trap() {
  // An assertion has said more just before.
  if (innermost || callbackErrorCount == 0)
    note("the program's host code ran into a trap");
  stopIfFailed();
}

void end() {
  note("the program's host code called exit or abort");
  stopIfFailed();
  std::abort();
}

void *track(void *memory, bool isBlock) {
  if (memory)
    allocations::add(memory, {isBlock, innermost ? innermost->call : 0});
  return memory;
}

void *allocateOnHost(size_t bytes) {
  return track(std::malloc(bytes), /*isBlock=*/false);
}

void *allocateZeros(size_t count, size_t bytes) {
  return track(std::calloc(count, bytes), /*isBlock=*/false);
}

void *allocateAligned(size_t alignment, size_t bytes) {
  return track(std::aligned_alloc(alignment, bytes), /*isBlock=*/false);
}

/// The C library would abort, or damage its heap.
void freeOnHost(void *memory) {
  if (!memory)
    return;
  const std::optional<allocations::Allocation> known =
      allocations::take(memory);
  if (known ? !known->isBlock : !innermost || !innermost->knowsAllocations)
    return std::free(memory);
  if (known)
    allocations::add(memory, *known);
  note(known ? "memref.dealloc was given memory of gpu.alloc; use gpu.dealloc"
             : "memref.dealloc was given memory that is not allocated");
  stopIfFailed();
}

void *allocateBlock(uint64_t bytes, MgpuStream stream, uint32_t isShared) {
  if (innermost && innermost->whyNoSharing && uint8_t(isShared) != 0)
    note(innermost->whyNoSharing);
  return track(mgpuMemAlloc(bytes, stream, isShared), /*isBlock=*/true);
}

void freeBlock(void *block, MgpuStream stream) {
  const std::optional<allocations::Allocation> known = allocations::take(block);
  mgpuMemFree(block, stream);
  if (known && running() && !innermost->first.empty())
    allocations::add(block, *known);
}

} // namespace

void stopIfFailed() {
  if (ErrorScope *scope = running(); scope && scope->hasFailed())
    hosting::escape("");
}

void installErrorHandler() {
  mgpuSetErrorHandler(
      [](const MgpuError *error, void *) {
        // The watchdog's. With no call to raise it, a framework would go on to
        // read a result that was never computed.
        if (!innermost && error->code == MGPU_ERROR_COMMUNICATION &&
            !CallInProgress::any()) {
          std::fprintf(stderr, "mgpu: error in %s: %s\n", error->entryPoint,
                       error->message);
          std::_Exit(1);
        }
        const std::string entryPoint = error->entryPoint;
        note((entryPoint == "mgpuAssert" ? "" : entryPoint + ": ") +
             error->message);
      },
      /*userData=*/nullptr);
}

ErrorScope::ErrorScope(std::shared_ptr<Tasks> tasks)
    : call(tasks ? tasks->call : ++scopeCount),
      outer(std::exchange(innermost, this)),
      callbackErrorsBefore(callbackErrorCount), isOfTask(tasks != nullptr),
      ownTasks(std::move(tasks)) {}

ErrorScope::~ErrorScope() { innermost = outer; }

ErrorScope *ErrorScope::current() { return innermost; }

const std::shared_ptr<Tasks> &ErrorScope::tasks() {
  if (!ownTasks)
    ownTasks = std::make_shared<Tasks>(call);
  return ownTasks;
}

void ErrorScope::note(const std::string &message) {
  if (!hasFailed())
    first = message;
  if (ownTasks)
    ownTasks->fail(first);
}

bool ErrorScope::hasFailed() {
  if (first.empty() && ownTasks)
    first = ownTasks->failure();
  return !first.empty();
}

void ErrorScope::run(const std::function<void()> &code) {
  if (!hasFailed()) {
    isRunning = true;
    const std::string crash = hosting::runGuarded(code);
    isRunning = false;
    if (!crash.empty())
      note("the program's host code crashed: " + crash);
  }
  // The tasks may still be using the call's arguments.
  if (ownTasks && !isOfTask)
    ownTasks->awaitEnds();
  if (hasFailed())
    check();
}

void ErrorScope::checkCallbacks() const {
  if (callbackErrorCount == callbackErrorsBefore)
    return;
  std::lock_guard lock(callbackErrorMutex);
  throw std::runtime_error(callbackError);
}

std::map<std::string, void *> programDefinitions() {
  auto address = [](auto *function) {
    return reinterpret_cast<void *>(function);
  };
  std::map<std::string, void *> all = {
      {compiler::checkName, address(stopIfFailed)},
      {compiler::trapName, address(trap)},
      {"abort", address(end)},
      {"exit", address(end)},
      {"malloc", address(allocateOnHost)},
      {"calloc", address(allocateZeros)},
      {"aligned_alloc", address(allocateAligned)},
      {"free", address(freeOnHost)},
      {"mgpuMemAlloc", address(allocateBlock)},
      {"mgpuMemFree", address(freeBlock)}};
  all.merge(taskDefinitions());
  return all;
}

} // namespace mgpu::python
