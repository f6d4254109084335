// A function of a program, as Python calls it.

#ifndef MGPU_PYTHON_FUNCTION_H
#define MGPU_PYTHON_FUNCTION_H

#include "Parameter.h"
#include "Program.h"

namespace mgpu::python {

struct Function {
  /// `signature` is a Signature of python/mgpu/_signature.py.
  Function(nb::handle program, size_t number, nb::handle signature);

  nb::object call(const nb::args &given) const;
  /// The seconds that each of so many calls takes on the device.
  std::vector<double> time(const nb::args &given, size_t repeats) const;

  nb::object programObject, signature;
  Program &program;
  compiler::Jit::Function code;
  std::vector<Parameter> parameters, results;
  /// Its host code may look at the device's work.
  bool waits;
};

} // namespace mgpu::python

#endif
