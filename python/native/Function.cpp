#include "Function.h"

#include "Allocations.h"
#include "Copies.h"
#include "Returned.h"
#include "mgpu/Device.h"
#include "mgpu/Stream.h"

#include <cstdio>

namespace mgpu::python {
namespace {

class Call {
public:
  Call(const Function &function, const nb::args &given)
      : function(function), program(function.program),
        arguments(program, function.parameters, given),
        copies(arguments, program), returned(function, arguments) {}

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
    arguments.finishWrites();
  }

  void invoke(ErrorScope &errors) {
    errors.run([&] {
      function.code.call(arguments.words.data(), returned.words.data());
    });
    if (program.hasThreads)
      errors.checkCallbacks();
  }

  const Function &function;
  Program &program;
  Arguments arguments;
  Copies copies;
  Returned returned;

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
    errors.knowsAllocations = !program.keepsMemory;
    try {
      requireDevice();
      copies.make();
      work(errors);
      copies.copyBack();
      if (!isAsync)
        mgpuStreamSynchronize(/*stream=*/nullptr);
      else if (!isCapturing)
        fence = hosting::record(/*stream=*/nullptr);
      errors.check();
    } catch (const std::runtime_error &) {
      scope.settle();
      copies.takeBack();
      // Such memory may be in use at the program's next call.
      if (!program.keepsMemory)
        allocations::freeAllOf(errors.call);
      copies.free();
      std::fflush(stdout);
      throw;
    }
    copies.takeBack();
    copies.free();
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
    call.returned.collect(/*isWanted=*/true);
  });
  keeper::tidy();
  return call.returned.toPython();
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
      call.returned.collect(/*isWanted=*/false);
    }
  });
  keeper::tidy();
  return times;
}

} // namespace mgpu::python
