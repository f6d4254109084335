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
  /// Ends the registrations that `make` began.
  void takeBack();

private:
  void separate(Array &written, Array &other);
  void join(const View &view);
  void make(Array &array);
  void lend(const View &view);

  Arguments &arguments;
  const bool isOnCpu;
  std::vector<void *> blocks;
  std::vector<const View *> lent;
};

} // namespace mgpu::python

#endif
