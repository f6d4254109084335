#include "Result.h"

#include "Errors.h"
#include "mgpu/Stream.h"

namespace mgpu::python {

Storage::~Storage() {
  std::free(onHost);
  if (block.memory)
    keeper::drop(block);
}

template <typename Managed>
static Managed *manage(const Result &result) {
  auto *owner = new Result(result);
  auto *managed = new Managed{};
  managed->tensor = {owner->view.data,         owner->device,
                     owner->view.rank,         owner->type,
                     owner->view.shape.data(), owner->view.strides.data()};
  managed->owner = owner;
  managed->deleter = [](Managed *self) {
    delete static_cast<Result *>(self->owner);
    delete self;
  };
  return managed;
}

template <typename Managed>
static nb::capsule encapsulate(const Result &result) {
  return nb::steal<nb::capsule>(PyCapsule_New(
      manage<Managed>(result), Managed::capsuleName, [](PyObject *capsule) {
        // Whoever takes the tensor renames the capsule.
        if (!PyCapsule_IsValid(capsule, Managed::capsuleName))
          return;
        auto *managed = static_cast<Managed *>(
            PyCapsule_GetPointer(capsule, Managed::capsuleName));
        managed->deleter(managed);
      }));
}

nb::object Result::giveTo(const Framework &framework) const {
  if (!framework.exchange)
    return framework.source.attr("adopt")(Result(*this));
  void *array = nullptr;
  if (framework.exchange->adopt(manage<dlpack::ManagedVersioned>(*this),
                                &array) != 0)
    throw nb::python_error();
  return nb::steal(static_cast<PyObject *>(array));
}

nb::capsule Result::share(std::optional<intptr_t> stream,
                          bool isVersioned) const {
  constexpr intptr_t unordered = -1, legacyDefault = 1;
  auto *const taker = std::bit_cast<MgpuStream>(
      stream == legacyDefault ? 0 : stream.value_or(0));
  if (!device.isHost() && stream != unordered &&
      taker != storage->block.stream) {
    const ErrorScope errors;
    mgpuStreamPush(storage->block.stream);
    MgpuEvent event = mgpuEventCreate();
    mgpuEventRecord(event, /*stream=*/nullptr);
    mgpuStreamPop();
    mgpuStreamWaitEvent(taker, event);
    mgpuEventDestroy(event);
    errors.check();
  }
  return isVersioned ? encapsulate<dlpack::ManagedVersioned>(*this)
                     : encapsulate<dlpack::Managed>(*this);
}

} // namespace mgpu::python
