#include "Function.h"

#include "Arguments.h"
#include "Result.h"
#include "mgpu/Blocks.h"
#include "mgpu/Device.h"
#include "mgpu/Memory.h"
#include "mgpu/Stream.h"

#include <cstdio>
#include <set>

namespace mgpu::python {
namespace {

/// What MLIR gives as the allocation of a global.
constexpr int64_t notAllocated = 0xdeadbeef;
/// JAX shares only host memory that has it.
constexpr size_t hostAlignment = 64;

class Call {
public:
  Call(const Function &function, const nb::args &given)
      : function(function), program(function.program),
        arguments(program, function.parameters, given),
        returned(function.code.resultWords) {}

  /// Runs `work` between the copies of the arguments, without the GIL.
  void run(const std::function<void(ErrorScope &)> &work) {
    const bool isAsync = arguments.stream && !arguments.awaited;
    std::shared_ptr<hosting::Fence> earlier;
    if (function.waits || !arguments.stream)
      earlier = program.lastWork;
    {
      const WithoutGil withoutGil;
      if (earlier)
        hosting::finish(*earlier);
      ErrorScope errors;
      runInScope(errors, isAsync, work);
      errors.check();
    }
    if (whyNot)
      whyNot->refuse("makes the host wait, which a graph that is being "
                     "captured cannot hold");
    if (fence)
      holdArguments();
    for (const Array &array : arguments.arrays)
      if (array.writeBack && !array.writeBack.is_none())
        array.writeBack();
  }

  void invoke(ErrorScope &errors) {
    errors.run(
        [&] { function.code.call(arguments.words.data(), returned.data()); });
    if (program.hasThreads)
      errors.checkWorkers();
  }

  /// Takes what was returned, or only frees it.
  void collect(bool isWanted) {
    std::set<int64_t> owned, taken;
    const int64_t *words = returned.data();
    for (const Parameter &type : function.results) {
      const int64_t *own = std::exchange(words, words + type.wordCount);
      if (!type.shape)
        continue;
      const int64_t allocated = own[View::Allocated];
      const bool isOwned = allocated != 0 && allocated != notAllocated &&
                           !(type.isMemRef && program.keepsMemory) &&
                           !taken.contains(allocated);
      if (isWanted && take(type, own, isOwned && !owned.contains(allocated)))
        taken.insert(allocated);
      else if (isOwned)
        owned.insert(allocated);
    }
    for (int64_t allocated : owned)
      if (auto *memory = std::bit_cast<void *>(allocated);
          mgpuMemFindBlock(memory))
        mgpuMemFree(memory, /*stream=*/nullptr);
      else
        hostResults.emplace_back(memory, std::free);
  }

  nb::object results() {
    nb::list values;
    const int64_t *words = returned.data();
    auto array = arrays.begin();
    for (const Parameter &type : function.results) {
      if (type.shape) {
        array->storage->block.streamOwner =
            arguments.streamOwner.inc_ref().ptr();
        values.append(array++->giveTo(*arguments.framework));
      } else {
        values.append(type.source.attr("decode")(
            nb::bytes(words, type.wordCount * sizeof *words)));
      }
      words += type.wordCount;
    }
    return values.size() == 1 ? nb::object(values[0]) : nb::tuple(values);
  }

private:
  void runInScope(ErrorScope &errors, bool isAsync,
                  const std::function<void(ErrorScope &)> &work) {
    const StreamScope scope(program, arguments.stream);
    // Other host code touches no memory of the caller's.
    const std::shared_ptr<void> handlers =
        function.waits || !isAsync ? hosting::putHandlersInFront() : nullptr;
    errors.check();
    const bool isCapturing =
        arguments.stream && hosting::isCapturing(/*stream=*/nullptr);
    whyNot = isCapturing ? arguments.awaited : nullptr;
    if (whyNot)
      return;
    if (isCapturing && function.waits)
      errors.whyNoSharing =
          "the function's host code may read what its kernels "
          "write, which a graph that is being captured cannot hold";
    try {
      requireDevice();
      copyIn();
      work(errors);
      for (const Array &array : arguments.arrays)
        if (array.isCopiedBack)
          array.view.copyFrom(array.copy);
      if (!isAsync)
        mgpuStreamSynchronize(/*stream=*/nullptr);
      else if (!isCapturing)
        fence = hosting::record(/*stream=*/nullptr);
      errors.check();
    } catch (const std::runtime_error &) {
      scope.settle();
      // Those may be in use on a thread of the program's, or at its next call.
      if (!program.hasThreads && !program.keepsMemory)
        errors.freeAllocations();
      if (!program.hasThreads)
        freeCopies();
      std::fflush(stdout);
      throw;
    }
    freeCopies();
    std::fflush(stdout);
  }

  /// A default stream is that of the caller's current device.
  void requireDevice() const {
    const MgpuDeviceInfo *current = mgpuGetDeviceInfo(MGPU_THREAD_DEVICE);
    if (current && current->ordinal != program.device.ordinal)
      throw std::runtime_error("the module runs on device " +
                               std::to_string(program.device.ordinal) +
                               ", but the current device is " +
                               std::to_string(current->ordinal));
  }

  void copyIn() {
    bool isAnyShared = false;
    for (Array &array : arguments.arrays) {
      if (array.isCopied)
        copyIn(array);
      isAnyShared |= array.isCopyShared;
      array.copy.describe(&arguments.words[array.firstWord],
                          array.parameter->offset);
    }
    if (isAnyShared)
      mgpuStreamSynchronize(/*stream=*/nullptr);
  }

  void copyIn(Array &array) {
    const Parameter &parameter = *array.parameter;
    auto [copy, bytes] = parameter.layOut(array.view);
    // One view that is passed twice stays one.
    for (Array &other : std::span(arguments.arrays.data(), &array))
      if (other.isCopied && other.view == array.view &&
          other.copy.liesLike(copy) && other.parameter->isMemRef &&
          parameter.isMemRef && other.isCopyShared >= array.isCopyShared &&
          other.parameter->offset == parameter.offset &&
          other.parameter->alignment >= parameter.alignment) {
        array.copy = other.copy;
        return;
      }
    const int64_t before = std::bit_cast<int64_t>(copy.data),
                  skipped = parameter.offset * parameter.elementBytes;
    void *block = copies.emplace_back(mgpuMemAlloc(
        bytes + parameter.alignment, /*stream=*/nullptr, array.isCopyShared));
    if (!block)
      return;
    // The alignment is a power of two.
    const int64_t first = std::bit_cast<int64_t>(block) + before;
    copy.data = std::bit_cast<char *>(
        first + ((skipped - first) & (parameter.alignment - 1)));
    array.copy = copy;
    copy.copyFrom(array.view);
  }

  void freeCopies() {
    for (void *block : std::exchange(copies, {}))
      mgpuMemFree(block, /*stream=*/nullptr);
  }

  /// True if the result is the function's own block, and not a copy.
  bool take(const Parameter &type, const int64_t *words, bool isOwned) {
    const View source =
        View::of(words, int(type.shape.value_or(Parameter::Numbers()).size()),
                 type.elementBytes);
    Result &result = arrays.emplace_back(
        Result{std::make_shared<Storage>(), source.dense(), type.type,
               arguments.stream ? program.device : dlpack::Device()});
    keeper::Block &block = result.storage->block;
    block.device = program.device;
    block.stream = arguments.stream.value_or(nullptr);
    block.exchange = arguments.stream ? arguments.framework->exchange : nullptr;
    auto *allocated = std::bit_cast<void *>(words[View::Allocated]);
    const MgpuBlock *known = isOwned && (arguments.stream || program.isOnCpu())
                                 ? mgpuMemFindBlock(allocated)
                                 : nullptr;
    if (known && known->kind == MGPU_MEMORY_DEVICE &&
        known->device == program.device.ordinal && source.data == allocated &&
        source.liesLike(result.view)) {
      block.memory = allocated;
      return true;
    }
    const size_t bytes = (source.bytes() / hostAlignment + 1) * hostAlignment;
    if (arguments.stream)
      block.memory = mgpuMemAlloc(bytes, /*stream=*/nullptr, /*hostShared=*/0);
    else if (!(result.storage->onHost =
                   std::aligned_alloc(hostAlignment, bytes)))
      throw std::runtime_error("the host has no memory for a result");
    result.view.data = static_cast<char *>(
        arguments.stream ? block.memory : result.storage->onHost);
    result.view.copyFrom(source);
    return false;
  }

  void holdArguments() {
    MgpuStream stream = arguments.stream.value_or(nullptr);
    for (const Array &array : arguments.arrays)
      keeper::hold(array.object, array.capsule, array.view.bytes(), stream,
                   fence);
    for (nb::handle owner : {nb::handle(function.programObject),
                             nb::handle(arguments.streamOwner)})
      if (owner)
        keeper::hold(owner, /*capsule=*/{}, /*bytes=*/0, stream, fence);
    program.lastWork = fence;
  }

  const Function &function;
  Program &program;
  Arguments arguments;
  compiler::Words returned;
  std::vector<void *> copies;
  std::vector<Result> arrays;
  std::vector<std::unique_ptr<void, void (*)(void *)>> hostResults;
  /// The end of the work, unless the call has waited or was captured.
  std::shared_ptr<hosting::Fence> fence;
  /// The argument that keeps the call out of a capture.
  const Parameter *whyNot = nullptr;
};

std::vector<Parameter> readAll(nb::handle list) {
  std::vector<Parameter> all;
  for (nb::handle one : list)
    all.emplace_back(one);
  return all;
}

void requireCount(const Function &function, const nb::args &given) {
  if (given.size() != function.parameters.size())
    function.signature.attr("refuse_count")(given.size());
}

} // namespace

Function::Function(nb::handle program, size_t number, nb::handle signature)
    : programObject(nb::borrow(program)), signature(nb::borrow(signature)),
      program(nb::cast<Program &>(program)),
      code(this->program.jit->functions.at(number)),
      parameters(readAll(signature.attr("arguments"))),
      results(readAll(signature.attr("results"))),
      waits(nb::cast<bool>(signature.attr("waits"))) {}

nb::object Function::call(const nb::args &given) const {
  const CallInProgress inProgress;
  requireCount(*this, given);
  Call call(*this, given);
  call.run([&](ErrorScope &errors) {
    call.invoke(errors);
    call.collect(/*isWanted=*/true);
  });
  keeper::tidy();
  return results.empty() ? nb::none() : call.results();
}

std::vector<double> Function::time(const nb::args &given,
                                   size_t repeats) const {
  const CallInProgress inProgress;
  requireCount(*this, given);
  Call call(*this, given);
  std::vector<double> times;
  call.run([&](ErrorScope &errors) {
    using Event = std::unique_ptr<void, void (*)(MgpuEvent)>;
    const Event start(mgpuEventCreateTimed(), mgpuEventDestroy),
        end(mgpuEventCreateTimed(), mgpuEventDestroy);
    while (times.size() < repeats) {
      mgpuEventRecord(start.get(), /*stream=*/nullptr);
      call.invoke(errors);
      mgpuEventRecord(end.get(), /*stream=*/nullptr);
      times.push_back(mgpuEventElapsedSeconds(start.get(), end.get()));
      call.collect(/*isWanted=*/false);
    }
  });
  keeper::tidy();
  return times;
}

} // namespace mgpu::python
