#include "Parameter.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cfloat>
#include <cmath>
#include <cstring>

namespace mgpu::python {

Parameter::Parameter(nb::handle source) : source(nb::borrow(source)) {
  auto read = [&]<typename Field>(const char *name, Field &field) {
    field = nb::cast<Field>(source.attr(name));
  };
  read("code", type.code);
  read("bits", type.bits);
  read("shape", shape);
  read("strides", strides);
  read("offset", offset);
  read("alignment", alignment);
  read("lowest", lowest);
  read("highest", highest);
  read("is_signless", isSignless);
  read("is_memref", isMemRef);
  read("is_written", isWritten);
  read("escapes", escapes);
  read("is_on_host", isOnHost);
  read("is_on_device", isOnDevice);
  elementBytes = type.bits / 8;
  alignment = std::max(alignment, elementBytes);
  wordCount = shape                          ? View::Sizes + 2 * shape->size()
              : type.code == dlpack::Complex ? 2
                                             : 1;
}

void Parameter::refuse(const std::string &why) const {
  source.attr("refuse")(why);
  throw std::logic_error(why);
}

View Parameter::check(const dlpack::Tensor &array) const {
  bool fits = shape && array.rank == int(shape->size()) &&
              array.type.bits == type.bits && array.type.lanes == 1 &&
              (array.type.code == type.code ||
               (isSignless && array.type.code == dlpack::UInt));
  for (int i = 0; fits && i < array.rank; ++i)
    fits = (*shape)[i].value_or(array.shape[i]) == array.shape[i];
  if (!fits)
    source.attr("refuse_array")(
        array.type.code, array.type.bits * array.type.lanes,
        std::vector(array.shape, array.shape + array.rank));
  View view{static_cast<char *>(array.data) + array.byteOffset, array.rank,
            elementBytes};
  std::copy_n(array.shape, array.rank, view.shape.begin());
  if (!view.data && view.bytes() != 0)
    refuse("has no data");
  if (!array.strides)
    return view.dense();
  std::copy_n(array.strides, array.rank, view.strides.begin());
  return view;
}

void Parameter::encode(nb::handle number, int64_t *words) const {
  if (type.code <= dlpack::UInt && PyLong_CheckExact(number.ptr())) {
    int overflows = 0;
    *words = PyLong_AsLongLongAndOverflow(number.ptr(), &overflows);
    if (!overflows && *words >= lowest && *words <= highest)
      return;
  } else if (type.code == dlpack::Float && type.bits >= 32 &&
             PyFloat_CheckExact(number.ptr())) {
    const double value = PyFloat_AsDouble(number.ptr());
    if (std::abs(value) <= FLT_MAX) {
      *words = type.bits == 64 ? std::bit_cast<int64_t>(value)
                               : std::bit_cast<int32_t>(float(value));
      return;
    }
  }
  const auto bytes = nb::cast<nb::bytes>(source.attr("encode")(number));
  std::memcpy(words, bytes.data(), wordCount * sizeof *words);
}

View Parameter::constrain(const View &view) const {
  if (!strides)
    return view.dense();
  View constrained = view;
  for (int i = 0; i < view.rank; ++i)
    constrained.strides[i] = (*strides)[i].value_or(view.strides[i]);
  return constrained;
}

std::pair<View, size_t> Parameter::layOut(const View &view) const {
  View copy = constrain(view);
  auto isFree = [&](int i) { return strides && !(*strides)[i]; };
  // The strides that are free go outside the others.
  int64_t reach = 1, below = 0;
  for (bool takesFree : {false, true})
    for (int i = view.rank - 1; i >= 0; --i) {
      if (isFree(i) != takesFree)
        continue;
      int64_t &stride = copy.strides[i] = takesFree ? reach : copy.strides[i];
      const int64_t span = stride * std::max<int64_t>(view.shape[i] - 1, 0);
      reach += std::abs(span);
      below += std::max<int64_t>(-span, 0);
    }
  copy.data = std::bit_cast<char *>(below * elementBytes);
  return {copy, reach * elementBytes};
}

} // namespace mgpu::python
