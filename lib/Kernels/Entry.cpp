// The runtime's own kernels. Where a driver compiles them, MGPU_FAMILY and
// MGPU_VARIANT choose one, so that a program pays only for those that it uses.

#include "Kernels/AlignedTranspose.h"
#include "Kernels/Copy.h"
#include "Kernels/Multiply.h"

using namespace mgpu::kernels;

template <Family Chosen>
using ArgumentsOf =
    Choose<Chosen == Family::Multiply, ProductArguments, Arguments>;

template <Family Chosen, uint32_t Variant>
static void run(const ArgumentsOf<Chosen> &arguments) {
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
  else if constexpr (Chosen == Multiply)
    multiply<Element<Number(Variant)>>(arguments);
  else
    reduce<Element<Number(Variant)>,
           Chosen == ReduceVectors ? widestUnit : bytesOf(Number(Variant)),
           Chosen == ReduceAtomic>(arguments);
}

// By the attribute, the CPU device knows them from a program's kernels.
#define MGPU_DEFINE(name, family, variant)                                     \
  extern "C" [[clang::disable_sanitizer_instrumentation]] __gpu_kernel void    \
  name(ArgumentsOf<Family::family> arguments) {                                \
    run<Family::family, variant>(arguments);                                   \
  }

#ifdef MGPU_FAMILY
// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel's are copies.
MGPU_DEFINE(MGPU_KERNEL, MGPU_FAMILY, MGPU_VARIANT)
#else
#define MGPU_IMAGES(family, variant, bitcode, ptx)                             \
  MGPU_DEFINE(mgpu##family##variant, family, variant)
#include "KernelList.inc"
#endif
