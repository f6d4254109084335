// The extension module mgpu._native. python/mgpu/_native.pyi has its types.

#include "Communicators.h"
#include "Compiler/Serve.h"
#include "Function.h"
#include "Result.h"
#include "mgpu/Device.h"
#include "mgpu/Stream.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace mgpu::python {

/// With no ordinal, the caller's current device.
static nb::dict describe(std::optional<int> ordinal) {
  const ErrorScope errors;
  const MgpuDeviceInfo *info = nullptr;
  {
    const WithoutGil withoutGil;
    if (!ordinal)
      mgpuStreamPush(/*stream=*/nullptr);
    info = mgpuGetDeviceInfo(ordinal.value_or(MGPU_THREAD_DEVICE));
    if (!ordinal)
      mgpuStreamPop();
  }
  errors.check();
  nb::dict fields;
  fields["ordinal"] = info->ordinal;
  fields["backend"] = info->backend;
  fields["architecture"] = info->architecture;
  fields["compute_capability"] = info->computeCapability;
  fields["driver_version"] = info->driverVersion;
  return fields;
}

static void bind(nb::module_ &module) {
  // Arguments whose work is unfinished at the exit stay alive.
  nb::set_leak_warnings(false);
  installErrorHandler();
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const std::runtime_error &error) {
          const std::string_view text = error.what();
          PyErr_SetObject(
              static_cast<PyObject *>(type),
              nb::steal(PyUnicode_DecodeUTF8(
                            text.data(), Py_ssize_t(text.size()), "replace"))
                  .ptr());
        }
      },
      nb::object(nb::module_::import_("mgpu._errors").attr("Error"))
          .release()
          .ptr());

  module.def("read_settings", hosting::readSettings);
  module.def("open_cache", compiler::openCache);
  module.def("describe", describe, nb::arg("ordinal").none());
  module.def("shut_down", [] {
    CallInProgress::awaitAll();
    keeper::shutDown();
  });
  bindCommunicators(module);
  nb::class_<Program>(module, "Program")
      .def(nb::init<const nb::bytes &, size_t, const std::vector<std::string> &,
                    int, bool, bool>());
  nb::class_<Function>(module, "Function")
      .def(nb::init<nb::handle, size_t, nb::handle>())
      .def("__call__", &Function::call)
      .def("times",
           [](const Function &function, size_t repeats, const nb::args &given) {
             return function.time(given, repeats);
           });
  nb::class_<Result>(module, "Result")
      .def_prop_ro(
          "itemsize",
          [](const Result &result) { return result.view.elementBytes; })
      .def("__dlpack_device__",
           [](const Result &result) {
             return std::pair(result.device.type, result.device.ordinal);
           })
      .def(
          "__dlpack__",
          [](const Result &result, std::optional<intptr_t> stream,
             std::optional<std::pair<int, int>> version, const nb::kwargs &) {
            return result.share(stream, version && version->first >= 1);
          },
          nb::arg("stream") = nb::none(), nb::arg("max_version") = nb::none(),
          nb::arg("others"));
}

} // namespace mgpu::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
NB_MODULE(_native, module) { mgpu::python::bind(module); }
