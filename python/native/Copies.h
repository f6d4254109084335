// The copies that a function gets in place of arrays that do not suit it.

#ifndef MGPU_PYTHON_COPIES_H
#define MGPU_PYTHON_COPIES_H

#include "Arguments.h"

namespace mgpu::python {

class Copies {
public:
  /// Decides which arrays those are, under the GIL.
  Copies(Arguments &arguments, const Program &program);

  /// These work on the pushed stream. The first fills in the arrays' words.
  void make();
  void copyBack() const;
  void free();

private:
  void separate(Array &written, Array &other);
  void join(const View &view);
  void make(Array &array);

  Arguments &arguments;
  std::vector<void *> blocks;
};

} // namespace mgpu::python

#endif
