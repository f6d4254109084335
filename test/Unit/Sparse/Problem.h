// One seeded product with its reference, and the fixture of the sparse tests.

#ifndef MGPU_TEST_UNIT_SPARSE_PROBLEM_H
#define MGPU_TEST_UNIT_SPARSE_PROBLEM_H

#include "Support/RuntimeFixture.h"
#include "Unit/Sparse/Operand.h"

#include <functional>
#include <optional>

namespace mgpu::test {

enum Operation { SpMV, SpMM, SDDMM, SpGEMM };
constexpr Operation operations[] = {SpMV, SpMM, SDDMM, SpGEMM};

const char *nameOf(Operation operation);

struct Case {
  std::string name() const;
  /// Also the compute type, as the sparsifier has it.
  Type resultType() const { return type == I8 ? I32 : type; }

  Operation operation = SpMV;
  Format format = Csr;
  Type type = F32;
  Mode modeA = Plain, modeB = Plain;
  Index positions = Index32, indices = Index32;
  /// Once the modes are applied. SpMV has one column whatever this says.
  int64_t rows = 24, depth = 12, columns = 18;
  unsigned percent = 35;
  unsigned seed = 1;
};

/// Whether a refusal of this case is a failure, on the device under test.
bool mustSucceed(const Case &given);

struct Refusal {
  int32_t code;
  std::string message;
};

/// The first error of `call` on this thread. Any other error fails the test.
std::optional<Refusal> refusalOf(const std::function<void()> &call);

void expectRefusal(const std::function<void()> &call, const std::string &part,
                   MgpuErrorCode code = MGPU_ERROR_INVALID_ARGUMENT);

class Problem {
public:
  Problem(const Case &given, MgpuStream stream);
  /// With these operands in place of random ones.
  Problem(const Case &given, HostMatrix left, HostMatrix right,
          MgpuStream stream);
  ~Problem();

  /// Gets a buffer of garbage, where its size is known ahead.
  void prepare(MgpuStream stream);
  /// Stops at the first error.
  void issue(MgpuStream stream);
  void solve(MgpuStream stream);

  /// The steps of SpGEMM, for which `room` may be empty.
  intptr_t estimate(const Array &room, MgpuStream stream);
  intptr_t compute(const Array &room, MgpuStream stream);
  void copy(MgpuStream stream);

  /// Expects C, or a copy of its values, to hold the product added `times`.
  void check(MgpuStream stream, int times = 1, const Array *copy = nullptr);

  const Case given;
  Operand a, b, c;
  Array buffer, secondBuffer;
  void *steps = nullptr;

private:
  testing::ScopedTrace trace;
};

/// Expects the right result, or a clear refusal, which it returns.
std::optional<Refusal> expectRightOrRefused(const Case &given,
                                            MgpuStream stream);

/// Makes the values of an array arrive late.
class LateInput {
public:
  /// Zeroes them, and waits.
  LateInput(Array &array, MgpuStream stream);
  /// Queues a slow kernel that puts them back.
  void arrive(MgpuStream stream);

private:
  Array &array;
  Array saved;
};

/// These queue kernels.
void keepBusy(MgpuStream stream);
void copyByKernel(Array &to, const Array &from, MgpuStream stream);

/// Prints a line under MGPU_TEST_VERBOSE, even from a test that passes.
void note(const std::string &line);

class SparseFixture : public testing::Test {
protected:
  SparseFixture();
  ~SparseFixture() override;

  MgpuStream stream = nullptr;
};

} // namespace mgpu::test

#endif
