#include "Framework.h"

#include <unordered_map>

namespace mgpu::python {

static Framework describeFramework(nb::object source) {
  Framework framework{std::move(source)};
  framework.hasStreams = nb::cast<bool>(framework.source.attr("has_streams"));
  if (nb::object capsule = framework.source.attr("exchange");
      !capsule.is_none()) {
    const auto *exchange = static_cast<const dlpack::Exchange *>(
        nb::cast<nb::capsule>(capsule).data());
    if (exchange->version.major == 1 && exchange->describe)
      framework.exchange = exchange;
  }
  if (nb::object note = framework.source.attr("note_write"); !note.is_none())
    framework.noteWrite = std::move(note);
  return framework;
}

static nb::object lookUp(const char *name) {
  return nb::module_::import_("mgpu._frameworks").attr(name);
}

const Framework *Framework::of(nb::handle array) {
  static auto &known = *new std::unordered_map<PyObject *, Framework>;
  const nb::handle type = array.type();
  if (auto found = known.find(type.ptr()); found != known.end())
    return &found->second;
  nb::object source = lookUp("framework_of")(type);
  if (source.is_none())
    return nullptr;
  Framework framework = describeFramework(std::move(source));
  // No other type may take its address.
  type.inc_ref();
  return &known.try_emplace(type.ptr(), std::move(framework)).first->second;
}

const Framework &Framework::numPy() {
  // Not a static's own initialiser, whose lock an import would hold without the
  // GIL.
  static const Framework *only = nullptr;
  if (!only)
    only = new Framework(describeFramework(lookUp("NUMPY")));
  return *only;
}

} // namespace mgpu::python
