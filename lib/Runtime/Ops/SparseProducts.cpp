#include "Runtime/Ops/SparseProducts.h"

#include "Runtime/Ops/Blocks.h"
#include "Support/Undo.h"

namespace mgpu {

using backend::Matrix;
using backend::Mode;
using Buffers = backend::StructuredPlan::Buffers;

/// The library takes memory when it starts, which a product could not try
/// again.
backend::Sparse &SparseProducts::sparseOf(Device &device) {
  if (!(started & bitOf(device))) {
    resources.acquire([&] { device.sparse().warmUp(); });
    started |= bitOf(device);
  }
  return device.sparse();
}

static backend::StructuredSparse &structuredSparseOf(Device &device) {
  if (!device.structuredSparse())
    fail(Failure::Unavailable, describe(device),
         " has no 2:4 products, which need cuSPARSELt and a GPU of sm_80 or "
         "later");
  return *device.structuredSparse();
}

static Matrix withoutArrays(Matrix matrix) {
  matrix.entries = 0;
  matrix.outer = matrix.inner = matrix.values = 0;
  return matrix;
}

static bool hasRightFormats(ProductCall::Kind kind, const Matrix &a,
                            const Matrix &b, const Matrix &c) {
  auto both = [](const Matrix &one, const Matrix &other,
                 Matrix::Format format) {
    return one.format == format && other.format == format;
  };
  switch (kind) {
  case ProductCall::SpMV:
    return a.isSparse() && both(b, c, Matrix::Vector);
  case ProductCall::SpMM:
    return a.isSparse() && both(b, c, Matrix::Dense);
  case ProductCall::SDDMM:
    return both(a, b, Matrix::Dense) && c.isSparse();
  case ProductCall::SpGEMM:
    return both(a, b, Matrix::Csr) && c.format == Matrix::Csr;
  default:
    return a.format == Matrix::Structured && both(b, c, Matrix::Dense);
  }
}

backend::Product SparseProducts::Operands::product() const {
  return {a,
          b,
          c,
          Mode(call.modeA),
          Mode(call.modeB),
          backend::ValueType(call.computeType)};
}

std::string SparseProducts::Operands::describe() const {
  constexpr const char *kinds[] = {"SpMV", "SpMM", "SDDMM", "SpGEMM",
                                   "2:4 SpMM"};
  auto withMode = [](const Matrix &matrix, int32_t mode) {
    return (mode == 0   ? ""
            : mode == 2 ? "conjugate-transposed "
                        : "transposed ") +
           backend::describe(matrix);
  };
  return concat(kinds[call.kind], " of ", withMode(a, call.modeA), " and ",
                withMode(b, call.modeB), " into ", backend::describe(c),
                call.kind == ProductCall::Structured
                    ? ""
                    : ", computed in " + nameOf(product().computeType));
}

bool SparseProducts::Operands::check() const {
  if (!hasRightFormats(call.kind, a, b, c))
    refuse("the operands are not of the formats that it takes");
  for (int32_t mode : {call.modeA, call.modeB})
    if (mode < 0 || mode > 2)
      refuse("a mode is ", mode, ", not 0, 1 or 2");
  auto [rows, depth] = a.shape(Mode(call.modeA));
  auto [sameDepth, columns] = b.shape(Mode(call.modeB));
  if (depth != sameDepth || c.shape() != std::pair(rows, columns))
    refuse("the shapes do not agree");
  if (!a.hasArrays || !b.hasArrays ||
      (call.kind != ProductCall::SpGEMM && !c.hasArrays))
    refuse("an operand is the result of SpGEMM, and has not been given its "
           "arrays");
  auto isEmpty = [](const Matrix &matrix) {
    return matrix.isSparse() && matrix.entries == 0;
  };
  return rows != 0 && depth != 0 && columns != 0 && !isEmpty(a) &&
         !isEmpty(b) && (call.kind == ProductCall::SpGEMM || !isEmpty(c));
}

template <typename Action>
auto SparseProducts::withOperands(const ProductCall &call, Action action) {
  Descriptor &a = matrices.get(call.a, "the first operand");
  Descriptor &b = matrices.get(call.b, "the second operand");
  Descriptor &c = matrices.get(call.c, "the destination");
  Operands operands{call, a, b, c,
                    resources.target(call.stream, a.device, c.device)};
  return withContext([&] { return action(operands); },
                     [&] { return operands.describe(); });
}

void SparseProducts::submit(const Operands &operands,
                            std::span<const Address> buffers,
                            absl::FunctionRef<void(backend::Stream)> issue) {
  absl::InlinedVector<Address, 12> arrays(buffers.begin(), buffers.end());
  for (const Descriptor *one : {&operands.a, &operands.b, &operands.c})
    arrays.insert(arrays.end(), {one->values, one->outer, one->inner});
  Stream &stream = operands.target.stream;
  auto call = [&] {
    // No timeline will know of a part that was queued.
    Undo finishPart([&] { attempt([&] { stream.finish(); }); });
    issue(stream.handle);
  };
  Pins::Use pins = resources.pins.use();
  resources.submit(operands.target,
                   {Operation::Call{call}, "(sparse operation)", arrays});
}

void SparseProducts::warmUp() { sparseOf(resources.devices.current()); }

size_t SparseProducts::bufferBytes(const ProductCall &call) {
  return withOperands(call, [&](const Operands &operands) -> size_t {
    return operands.check() ? sparseOf(operands.target.device())
                                  .bufferBytes(operands.product())
                            : 0;
  });
}

void SparseProducts::multiply(const ProductCall &call, Address buffer) {
  withOperands(call, [&](const Operands &operands) {
    if (!operands.check())
      return;
    backend::Sparse &sparse = sparseOf(operands.target.device());
    if (size_t needed = buffer ? 0 : sparse.bufferBytes(operands.product()))
      refuse("the buffer is null, but ", needed, " bytes are needed");
    // Only here does mgpu itself write to the buffer. Asking always is too
    // slow.
    const Matrix &matrix = operands.product().sparseOperand();
    if (buffer && matrix.format == Matrix::CooInterleaved) {
      resources.allocator.locate(buffer,
                                 sparse.bufferBytes(operands.product()));
      // It copies the indices there.
      if (Pins::Use pins = resources.pins.use(); transfers.wouldCapturePin(
              operands.target.stream, buffer, matrix.outer))
        operands.target.stream.requireRunning(
            "a copy of interleaved indices from or to registered memory");
    }
    submit(operands, {&buffer, 1}, [&](backend::Stream stream) {
      sparse.multiply(operands.product(), buffer, stream);
    });
  });
}

void *SparseProducts::createSteps() {
  auto steps = std::make_unique<Steps>();
  void *handle = stepHandles.add(steps.get());
  std::ignore = steps.release();
  return handle;
}

void SparseProducts::destroySteps(const void *handle) {
  if (!handle)
    return;
  std::unique_ptr<Steps> steps(
      &lookUp(stepHandles, handle, "the SpGEMM descriptor"));
  stepHandles.remove(handle);
}

SparseProducts::Steps &SparseProducts::stepsFor(const void *handle,
                                                const Operands &operands,
                                                bool mayStart) {
  Steps &steps = lookUp(stepHandles, handle, "the SpGEMM descriptor");
  const ProductCall &call = operands.call;
  Steps::Given given{&operands.target.device(), operands.a, operands.b,
                     withoutArrays(operands.c), call.modeA, call.modeB,
                     call.computeType};
  bool hasWork = operands.check();
  if (mayStart && (given != steps.given || steps.isEstimated))
    steps = {hasWork
                 ? sparseOf(operands.target.device()).start(operands.product())
                 : nullptr,
             given};
  else if (!mayStart &&
           (given != steps.given || (steps.backend && !steps.isEstimated)))
    refuse("its work was not estimated with these operands on this device");
  return steps;
}

size_t SparseProducts::takeStep(const void *handle, Step step,
                                const ProductCall &call, Address buffer,
                                int64_t bytes) {
  return withOperands(call, [&](const Operands &operands) {
    if (bytes < 0)
      refuse("the buffer's size is ", bytes);
    operands.target.stream.requireRunning("SpGEMM, whose sizes the host needs");
    Range room = buffer && bytes ? Range{buffer, buffer + bytes} : Range{};
    if (!room.empty())
      resources.allocator.locate(room.begin, room.size());
    Steps &steps =
        stepsFor(handle, operands, /*mayStart=*/step == Step::Estimate);
    size_t needed = 0;
    if (steps.backend) {
      // The step may wait, and should not keep others from registering
      // meanwhile.
      if (!room.empty())
        operands.target.finish();
      submit(operands, {&room.begin, 1}, [&](backend::Stream stream) {
        needed = step == Step::Estimate ? steps.backend->estimate(room, stream)
                                        : steps.backend->compute(room, stream);
      });
    }
    if (room.empty() && needed != 0)
      return needed;
    steps.isEstimated = true;
    if (step == Step::Compute) {
      Matrix result = operands.c;
      result.entries =
          steps.entries.emplace(steps.backend ? steps.backend->entries() : 0);
      operands.c.change(result);
      operands.c.hasArrays = result.entries == 0;
    }
    return needed;
  });
}

void SparseProducts::copyResult(const void *handle, const ProductCall &call) {
  withOperands(call, [&](const Operands &operands) {
    operands.target.stream.requireRunning("SpGEMM");
    Steps &steps = stepsFor(handle, operands, /*mayStart=*/false);
    Descriptor &c = operands.c;
    if (steps.entries != c.entries)
      refuse("this result has not been computed");
    // The arrays that it had may be large enough.
    matrices.setCsrArrays(call.c, c.outer, c.inner, c.values);
    if (c.entries != 0)
      return submit(operands, {}, [&](backend::Stream stream) {
        steps.backend->copy(c, stream);
      });
    transfers.fill({c.outer, /*value=*/0, /*elementBytes=*/1,
                    (c.rows + 1) * bytesOf(c.outerType)},
                   call.stream);
  });
}

void SparseProducts::warmUpStructured() {
  resources.acquire(
      [&] { structuredSparseOf(resources.devices.current()).warmUp(); });
}

void SparseProducts::requirePruned(const Operands &operands,
                                   backend::StructuredPlan &plan) {
  void *stream = operands.call.stream;
  int32_t verdict = 0;
  operands.target.stream.requireRunning("a check whose result the host needs");
  Temporary onDevice(resources, operands.target, sizeof verdict);
  // The check writes only if it fails.
  transfers.fill({onDevice.address, /*value=*/0, sizeof verdict, /*count=*/1},
                 stream);
  submit(operands, {}, [&](backend::Stream handle) {
    plan.check(operands.a.values, onDevice.address, handle);
  });
  transfers.copy(&verdict, pointerTo(onDevice.address), sizeof verdict, stream);
  // The stack may have been registered, which makes the copy asynchronous.
  operands.target.finish();
  if (verdict != 0)
    refuse("the matrix is not 2:4, even after pruning");
}

Buffers SparseProducts::planStructured(const ProductCall &call, int32_t prune) {
  return withOperands(call, [&](const Operands &operands) {
    if (prune < 0 || prune > 2)
      refuse("the pruning flag is ", prune, ", not 0, 1 or 2");
    Device &device = operands.target.device();
    Lock lock(operands.a.planMutex);
    operands.a.planned = {
        &device, withoutArrays(operands.b), withoutArrays(operands.c),
        operands.check() ? resources.acquire([&] {
          return structuredSparseOf(device).plan(operands.product());
        })
                         : nullptr};
    backend::StructuredPlan *plan = operands.a.planned.plan.get();
    if (!plan)
      return Buffers{};
    if (prune != 0)
      submit(operands, {}, [&](backend::Stream stream) {
        plan->prune(operands.a.values, stream);
      });
    if (prune == 2)
      requirePruned(operands, *plan);
    return plan->bufferBytes();
  });
}

void SparseProducts::multiplyStructured(const ProductCall &call,
                                        const Buffers &buffers) {
  withOperands(call, [&](const Operands &operands) {
    Lock lock(operands.a.planMutex);
    const PlannedProduct &planned = operands.a.planned;
    if (planned.device != &operands.target.device() ||
        planned.b != withoutArrays(operands.b) ||
        planned.c != withoutArrays(operands.c))
      refuse("it was not planned for these shapes on this device; ask for its "
             "buffer sizes first");
    backend::StructuredPlan *plan = planned.plan.get();
    if (!plan)
      return;
    Buffers needed = plan->bufferBytes();
    for (size_t i = 0; i < buffers.size(); ++i) {
      if (needed[i] == 0)
        continue;
      requireNonNull(pointerTo(buffers[i]), "a buffer");
      resources.allocator.locate(buffers[i], needed[i]);
    }
    submit(operands, buffers, [&](backend::Stream stream) {
      plan->multiply(operands.a.values, operands.b.values, operands.c.values,
                     buffers, stream);
    });
  });
}

} // namespace mgpu
