// A call's arguments, checked against the function. All needs the GIL.

#ifndef MGPU_PYTHON_ARGUMENTS_H
#define MGPU_PYTHON_ARGUMENTS_H

#include "Framework.h"
#include "Parameter.h"
#include "Program.h"

namespace mgpu::python {

struct Array {
  const Parameter *parameter;
  nb::handle object;
  const Framework *framework;
  /// Where its descriptor goes among the call's words.
  size_t firstWord;

  View view;
  dlpack::Device device;
  bool hasView = false, isReadOnly = false;
  /// Unless the framework has an exchange: what keeps the view valid, and any
  /// function that must run once the view has been written.
  nb::object capsule, writeBack;

  /// The function may write to it, and the caller is to see that.
  bool mayChange = false;

  /// For Copies: whether the function gets a copy, whether that is host_shared,
  /// whether it is copied back, and any other array whose copy it gets.
  bool isCopied = false, isCopyShared = false, isCopiedBack = false;
  const Array *twin = nullptr;
  /// What the function gets.
  View copy;
};

struct Arguments {
  Arguments(const Program &program, const std::vector<Parameter> &parameters,
            const nb::args &given);

  /// Those of arrays are left to fill in.
  compiler::Words words;
  std::vector<Array> arrays;
  /// That of the first array on the device, or else of the first array. The
  /// results are its arrays.
  const Framework *framework = nullptr;
  /// The caller's current one; none unless an array is on the device.
  std::optional<MgpuStream> stream;
  nb::object streamOwner;
  /// Unless it is null, an array for whose sake the host must wait.
  const Parameter *awaited = nullptr;

  /// Tells the arrays' frameworks that the function may have written.
  void finishWrites() const;

private:
  void share(Array &array);
  bool isInOrder(const Array &array) const;
};

} // namespace mgpu::python

#endif
