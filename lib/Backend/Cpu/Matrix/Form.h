// The instructions that a warp or a warpgroup runs as one, as the compiler
// describes them to the device.

#ifndef MGPU_BACKEND_CPU_MATRIX_FORM_H
#define MGPU_BACKEND_CPU_MATRIX_FORM_H

#include "Backend/Cpu/Abi.h"
#include "Backend/Cpu/Elements.h"

namespace mgpu::backend::cpu {

struct Form {
  enum Kind : uint8_t {
    Mma,
    Wmma,
    LoadMatrix,
    StoreMatrix,
    Wgmma,
    WgmmaCommit,
    WgmmaWait
  };
  enum Rounding : uint8_t { Nearest, TowardZero, Down, Up };

  Kind kind;
  Element a, b, c, d;
  Rounding rounding;
  /// For LoadMatrix and StoreMatrix, `m` counts the matrices.
  uint16_t m, n, k;
  bool isSparse, saturates, isXor;
  /// A is given by columns, or B by rows; the first also stands for `.trans`.
  bool transposesA, transposesB;
  /// For Wgmma.
  bool hasAInRegisters;
  Site site;
};

/// What a thread brings to such an instruction. The bytes of its registers
/// follow it: A, B and C, or for Wgmma C and any A. Its results replace the
/// first.
struct Operands {
  enum Scalar {
    Metadata,
    Selector,
    GroupsLeft = 0,
    DescriptorA = 0,
    DescriptorB,
    ScaleD,
    ScaleA,
    ScaleB,
    TransposesA,
    TransposesB,
    ScalarCount
  };

  char *registers() { return reinterpret_cast<char *>(this + 1); }

  const Form *form;
  uint64_t scalars[ScalarCount];
};

} // namespace mgpu::backend::cpu

#endif
