#include "Arguments.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

namespace mgpu::python {

static std::string nameOf(dlpack::Device device) {
  return (device.type == dlpack::Cuda ? "cuda:"
          : device.type == dlpack::Rocm
              ? "rocm:"
              : "device " + std::to_string(device.type) + ":") +
         std::to_string(device.ordinal);
}

static void requireReach(const Array &array, const Program &program) {
  dlpack::Device device = array.device;
  if (device.type == dlpack::CudaManaged)
    device.type = dlpack::Cuda;
  if (!device.isHost() && device != program.device)
    array.parameter->refuse(
        "is on " + nameOf(device) + ", but the module runs on " +
        (program.isOnCpu() ? "the CPU device" : nameOf(program.device)));
}

/// PyTorch notes a negation or a conjugation beside the memory.
static bool isLazy(const Array &array) {
  static PyObject *const isNegated = PyUnicode_InternFromString("is_neg"),
                         *const isConjugated =
                             PyUnicode_InternFromString("is_conj");
  auto holds = [&](PyObject *method) {
    return !nb::steal(PyObject_CallMethodNoArgs(array.object.ptr(), method))
                .is(Py_False);
  };
  return holds(isNegated) ||
         (array.parameter->type.code == dlpack::Complex && holds(isConjugated));
}

/// Finds the device, and if that is quick the view too. Says if it did.
static bool locate(Array &array) {
  const dlpack::Exchange *exchange = array.framework->exchange;
  if (dlpack::Tensor tensor{};
      exchange && !isLazy(array) &&
      exchange->describe(array.object.ptr(), &tensor) == 0) {
    array.device = tensor.device;
    array.view = array.parameter->check(tensor);
    return true;
  }
  PyErr_Clear();
  std::tie(array.device.type, array.device.ordinal) =
      nb::cast<std::pair<int32_t, int32_t>>(array.framework->source.attr(
          "locate")(array.object, array.parameter->source));
  return false;
}

/// The current stream of an array's framework, and anything that owns it.
static std::pair<MgpuStream, nb::object> streamOf(const Array &array) {
  if (const dlpack::Exchange *exchange = array.framework->exchange) {
    MgpuStream stream = nullptr;
    if (exchange->currentStream(array.device.type, array.device.ordinal,
                                &stream) != 0)
      throw nb::python_error();
    return {stream, {}};
  }
  auto [handle, owner] = nb::cast<std::pair<intptr_t, nb::object>>(
      array.framework->source.attr("current_stream")(array.device.ordinal));
  return {std::bit_cast<MgpuStream>(handle),
          owner.is_none() ? nb::object() : owner};
}

static void checkWrites(Array &array) {
  const Parameter &parameter = *array.parameter;
  if (array.view.repeatsElements()) {
    array.isReadOnly = true;
    if (parameter.isWritten)
      parameter.refuse("is written, but its elements overlap");
  }
  if (parameter.isWritten && array.isReadOnly)
    parameter.refuse("is written, but the array is read-only");
  array.mayChange = parameter.isMemRef && !array.isReadOnly &&
                    (parameter.isWritten || parameter.escapes);
}

/// Whether its framework's later use of it will follow the call's work.
bool Arguments::isInOrder(const Array &array) const {
  if (array.device.isHost())
    return false;
  if (!array.framework->hasStreams)
    return array.isReadOnly ||
           (!array.mayChange && *array.framework == *framework);
  return *array.framework == *framework || streamOf(array).first == stream;
}

void Arguments::finishWrites() const {
  for (const Array &array : arrays) {
    if (!array.mayChange)
      continue;
    if (array.writeBack && !array.writeBack.is_none())
      array.writeBack();
    if (array.parameter->isWritten && array.framework->noteWrite)
      array.framework->noteWrite(nb::make_tuple(array.object));
  }
}

void Arguments::share(Array &array) {
  // A framework may share a copy, and two of those would part.
  for (const Array &other : std::span(arrays.data(), &array))
    if (other.capsule && other.object.is(array.object))
      std::tie(array.capsule, array.isReadOnly, array.writeBack) =
          std::tie(other.capsule, other.isReadOnly, other.writeBack);
  // There CUDA's default stream is 1.
  std::optional<intptr_t> handle;
  if (stream && !array.device.isHost())
    handle = *stream ? std::bit_cast<intptr_t>(*stream)
                     : array.device.type != dlpack::Rocm;
  if (!array.capsule)
    std::tie(array.capsule, array.isReadOnly, array.writeBack) =
        nb::cast<std::tuple<nb::object, bool, nb::object>>(
            array.framework->source.attr("share")(array.object, handle,
                                                  array.parameter->source));
  const auto capsule = nb::cast<nb::capsule>(array.capsule);
  if (capsule.name() == std::string_view(dlpack::Managed::capsuleName)) {
    array.view = array.parameter->check(
        static_cast<const dlpack::Managed *>(capsule.data())->tensor);
    return;
  }
  const auto *managed = static_cast<const dlpack::ManagedVersioned *>(
      capsule.data(dlpack::ManagedVersioned::capsuleName));
  array.isReadOnly |=
      bool(managed->flags & (dlpack::ReadOnly | dlpack::IsCopy));
  array.view = array.parameter->check(managed->tensor);
}

Arguments::Arguments(const Program &program,
                     const std::vector<Parameter> &parameters,
                     const nb::args &given) {
  words.reserve(parameters.size() * (View::Sizes + 2 * View::highestRank));
  arrays.reserve(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter &parameter = parameters[i];
    const nb::handle object = given[i];
    const size_t firstWord = words.size();
    words.resize(firstWord + parameter.wordCount);
    if (!parameter.shape)
      parameter.encode(object, &words[firstWord]);
    else if (const Framework *known = Framework::of(object))
      arrays.push_back({&parameter, object, known, firstWord});
    else
      parameter.refuse(std::string("must be an array, not ") +
                       nb::inst_name(object).c_str());
  }
  const Array *leader = nullptr;
  for (Array &array : arrays) {
    array.hasView = locate(array);
    requireReach(array, program);
    if (!leader || (leader->device.isHost() && !array.device.isHost()))
      leader = &array;
  }
  framework = leader ? leader->framework : &Framework::numPy();
  if (leader && !leader->device.isHost())
    std::tie(stream, streamOwner) = streamOf(*leader);
  for (Array &array : arrays) {
    // Another framework must put the stream behind its own work.
    if (!array.hasView ||
        (!array.device.isHost() && *array.framework != *framework))
      share(array);
    checkWrites(array);
    if (!isInOrder(array))
      awaited = array.parameter;
  }
}

} // namespace mgpu::python
