// The functions behind mgpu.Communicator.

#ifndef MGPU_PYTHON_COMMUNICATORS_H
#define MGPU_PYTHON_COMMUNICATORS_H

#include "Gil.h"

namespace mgpu::python {

void bindCommunicators(nb::module_ &module);

} // namespace mgpu::python

#endif
