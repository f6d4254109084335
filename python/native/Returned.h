// What a function has returned.

#ifndef MGPU_PYTHON_RETURNED_H
#define MGPU_PYTHON_RETURNED_H

#include "Arguments.h"
#include "Function.h"
#include "Result.h"

namespace mgpu::python {

class Returned {
public:
  Returned(const Function &function, const Arguments &arguments)
      : words(function.code.resultWords), function(function),
        arguments(arguments) {}

  /// On the pushed stream: takes over or copies each array, if they are wanted,
  /// and frees the rest.
  void collect(bool isWanted);
  /// Under the GIL: None, the one result, or a tuple.
  nb::object toPython();

  compiler::Words words;

private:
  bool take(const Parameter &type, const int64_t *descriptor, bool isOwnBlock);

  const Function &function;
  const Arguments &arguments;
  std::vector<Result> arrays;
  /// A copy from these may be unfinished until the call ends.
  std::vector<std::unique_ptr<void, void (*)(void *)>> onHost;
};

} // namespace mgpu::python

#endif
