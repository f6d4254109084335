// One of the runtime's own kernels, chosen by MGPU_FAMILY and MGPU_VARIANT.
// Each has an image to itself, so a program compiles only those that it uses.

#include "Kernels/AlignedTranspose.h"
#include "Kernels/Copy.h"
#include "Kernels/Reduce.h"

using namespace mgpu::kernels;

template <Family Chosen, uint32_t Variant>
static void run(const Arguments &arguments) {
  using enum Family;
  using Unit = Bits<Variant>;
  if constexpr (Chosen == Copy || Chosen == Gather || Chosen == Scatter)
    copy<Unit, Chosen>(arguments);
  else if constexpr (Chosen == CopyRows)
    copyRows<Unit>(arguments);
  else if constexpr (Chosen == NumberRows)
    numberRows<Unit>(arguments);
  else if constexpr (Chosen == CopyBatch)
    copyBatch(arguments);
  else if constexpr (Chosen == Fill)
    fill<Unit>(arguments);
  else if constexpr (Chosen == Transpose)
    transpose<Unit>(arguments);
  else if constexpr (Chosen == TransposeAligned)
    AlignedTranspose<Unit>(arguments).run();
  else
    reduce<Element<Number(Variant)>,
           Chosen == ReduceVectors ? widestUnit : bytesOf(Number(Variant)),
           Chosen == ReduceAtomic>(arguments);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel's are copies.
extern "C" __gpu_kernel void MGPU_KERNEL(Arguments arguments) {
  run<Family::MGPU_FAMILY, MGPU_VARIANT>(arguments);
}
