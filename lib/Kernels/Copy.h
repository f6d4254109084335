// Copies and fills in which each thread moves its own units.

#ifndef MGPU_KERNELS_COPY_H
#define MGPU_KERNELS_COPY_H

#include "Kernels/Walk.h"

namespace mgpu::kernels {

template <typename Unit, uint32_t Count>
void move(const Units<Count> &units) {
  Unit values[Count];
  MGPU_EACH(k, Count) {
    if (units.exists[k])
      values[k] = *units.template in<Unit>(Source, k);
  }
  MGPU_EACH(k, Count) {
    if (units.exists[k])
      *units.template in<Unit>(Destination, k) = values[k];
  }
}

template <typename Unit, Family Kind>
void copy(const Arguments &arguments) {
  if (threadInGrid() >= arguments.walk.count)
    return;
  Units<unitsPerThread(Kind, sizeof(Unit))> units(arguments);
  if (Kind != Family::Copy)
    units.follow(Kind == Family::Gather ? Source : Destination,
                 arguments.indexing);
  move<Unit>(units);
}

/// The source is an array of units that would start at address 0.
template <typename Unit>
void numberRows(const Arguments &arguments) {
  constexpr uint32_t count = unitsPerThread(Family::NumberRows, sizeof(Unit));
  if (threadInGrid() >= arguments.walk.count)
    return;
  Units<count> units(arguments);
  units.follow(Destination, arguments.indexing);
  MGPU_EACH(k, count) {
    if (units.exists[k])
      *units.template in<Unit>(Destination, k) =
          reinterpret_cast<uint64_t>(units.template in<Unit>(Source, k)) /
          sizeof(Unit);
  }
}

/// For long contiguous rows. The walk numbers their segments, and its counter
/// is the unit in the row, so each address is a constant away from the first.
template <typename Unit>
void copyRows(const Arguments &arguments) {
  constexpr uint32_t count = rowUnitsPerThread(sizeof(Unit));
  if (threadInGrid() / rowLanes >= arguments.walk.count)
    return;
  Place segment(arguments.walk, threadInGrid() / rowLanes);
  uint32_t lane = __gpu_thread_id_x() % rowLanes;
  int32_t left = arguments.walk.limit - segment.offsets[counter] - lane;
  auto start = [&](Role role) {
    return at<Unit>(arguments.first[role] + segment.offsets[role]) + lane;
  };
  Unit values[count];
  MGPU_EACH(k, count) {
    if (int32_t(k * rowLanes) < left)
      values[k] = start(Source)[k * rowLanes];
  }
  MGPU_EACH(k, count) {
    if (int32_t(k * rowLanes) < left)
      start(Destination)[k * rowLanes] = values[k];
  }
}

inline void copyBatch(const Arguments &arguments) {
  const auto *table = reinterpret_cast<const char *>(arguments.first[Source]);
  BatchEntry entry =
      reinterpret_cast<const BatchEntry *>(table)[__gpu_block_id_x()];
  const auto &walk = *reinterpret_cast<const Walk *>(table + entry.walkOffset);
  uint32_t number = entry.firstPlace + __gpu_thread_id_x();
  if (number >= walk.count)
    return;
  Units<batchUnitsPerThread> units(walk, entry.first, number);
  switch (walk.unitBytes) {
  case 1:
    return move<Bits<1>>(units);
  case 2:
    return move<Bits<2>>(units);
  case 4:
    return move<Bits<4>>(units);
  case 8:
    return move<Bits<8>>(units);
  default:
    return move<Bits<16>>(units);
  }
}

template <typename Unit>
void fill(const Arguments &arguments) {
  constexpr uint32_t count = unitsPerThread(Family::Fill, sizeof(Unit));
  if (threadInGrid() >= arguments.walk.count)
    return;
  Units<count> units(arguments);
  Unit value;
  __builtin_memcpy(&value, arguments.pattern, sizeof value);
  MGPU_EACH(k, count) {
    if (units.exists[k])
      *units.template in<Unit>(Destination, k) = value;
  }
}

} // namespace mgpu::kernels

#endif
