#include "Unit/Sparse/Problem.h"

#include <unistd.h>

namespace mgpu::test {

const char *nameOf(Operation operation) {
  constexpr const char *names[] = {"SpMV", "SpMM", "SDDMM", "SpGEMM"};
  return names[operation];
}

std::string Case::name() const {
  return (testing::Message()
          << nameOf(operation) << " " << nameOf(format) << " " << nameOf(type)
          << ", modes " << "NTH"[modeA] << "NTH"[modeB] << ", i"
          << (8 << positions) << " positions, i" << (8 << indices)
          << " indices, " << rows << " x " << depth << " x " << columns << ", "
          << percent << "% full, seed " << seed)
      .GetString();
}

bool mustSucceed(const Case &given) {
  Format format = given.format;
  Type type = given.type;
  if (given.operation == SpGEMM && format != Csr)
    return false;
  if (onCpu())
    return type == F32 || type == F64;

  // The rest is what cuSPARSE documents.
  if (given.indices == Index16 || given.positions != given.indices ||
      format == OblongBsr)
    return false;
  auto conjugates = [&](Mode mode) {
    return mode == Conjugate && isComplex(type);
  };
  switch (given.operation) {
  case SpMV:
    return format != Bsr || given.modeA == Plain;
  case SpMM:
    return format != Bsr || (given.modeA == Plain && !conjugates(given.modeB) &&
                             type != I8 && type != C16);
  case SDDMM:
    return (format == Csr || format == Bsr) && !conjugates(given.modeA) &&
           !conjugates(given.modeB) && type != I8 && type != C16 &&
           (type != BF16 || format == Bsr);
  default:
    return given.modeA == Plain && given.modeB == Plain &&
           given.indices == Index32 && type != I8;
  }
}

/// Set while this thread may be refused.
static thread_local std::optional<Refusal> *caught = nullptr;

static bool wasRefused() { return caught && *caught; }

static void onError(const MgpuError *error, void *) {
  if (caught && !*caught)
    *caught = Refusal{error->code, error->message};
  else
    ADD_FAILURE() << error->entryPoint << ": " << error->message;
}

std::optional<Refusal> refusalOf(const std::function<void()> &call) {
  std::optional<Refusal> refusal;
  caught = &refusal;
  call();
  caught = nullptr;
  // An unread error would hide the next refusal of a null handle.
  mgpuTakeLastError();
  return refusal;
}

void expectRefusal(const std::function<void()> &call, const std::string &part,
                   MgpuErrorCode code) {
  Refusal refusal = refusalOf(call).value_or(Refusal{0, "(it succeeded)"});
  EXPECT_THAT(refusal.message, testing::HasSubstr(part));
  EXPECT_EQ(refusal.code, code) << refusal.message;
}

enum Role { Left, Right, Result };

static Layout layoutOf(const Case &given, Role role) {
  bool isSparse = given.operation == SpGEMM ||
                  role == (given.operation == SDDMM ? Result : Left);
  return {isSparse                  ? given.format
          : given.operation == SpMV ? Vector
                                    : Dense,
          role == Result ? given.resultType() : given.type, given.positions,
          given.indices};
}

static HostMatrix randomOperand(const Case &given, Role role) {
  int64_t rows = role == Right ? given.depth : given.rows;
  int64_t columns = role == Left              ? given.depth
                    : given.operation == SpMV ? 1
                                              : given.columns;
  if (role != Result && (role == Left ? given.modeA : given.modeB) != Plain)
    std::swap(rows, columns);
  if (role == Result && given.operation == SpGEMM)
    return {rows, columns};
  Layout layout = layoutOf(given, role);
  Random random(given.seed * 3 + role);
  return HostMatrix::random(rows, columns, layout,
                            layout.format > Dense ? given.percent : 100,
                            random);
}

Problem::Problem(const Case &given, MgpuStream stream)
    : Problem(given, randomOperand(given, Left), randomOperand(given, Right),
              stream) {}

Problem::Problem(const Case &given, HostMatrix left, HostMatrix right,
                 MgpuStream stream)
    : given(given), a(std::move(left), layoutOf(given, Left), stream),
      b(std::move(right), layoutOf(given, Right), stream),
      c(randomOperand(given, Result), layoutOf(given, Result), stream),
      trace(__FILE__, __LINE__, given.name()) {
  if (given.operation != SpGEMM)
    return;
  steps = mgpuSpGEMMCreateDescr(stream);
  if (Bytes garbage(c.outer.bytes, 0xff); !garbage.empty())
    mgpuMemcpy(c.outer.data, garbage.data(), garbage.size(), stream);
}

Problem::~Problem() {
  if (steps)
    mgpuSpGEMMDestroyDescr(steps, nullptr);
}

void Problem::prepare(MgpuStream stream) {
  if (given.operation == SpGEMM)
    return;
  buffer.assignGarbage(given.operation == SpMV
                           ? mgpuSpMVBufferSize(given.modeA, a.handle, b.handle,
                                                c.handle, given.resultType(),
                                                stream)
                           : (given.operation == SpMM ? mgpuSpMMBufferSize
                                                      : mgpuSDDMMBufferSize)(
                                 given.modeA, given.modeB, a.handle, b.handle,
                                 c.handle, given.resultType(), stream),
                       stream);
}

intptr_t Problem::estimate(const Array &room, MgpuStream stream) {
  return mgpuSpGEMMWorkEstimation(steps, given.modeA, given.modeB, a.handle,
                                  b.handle, c.handle, given.resultType(),
                                  room.bytes, room.data, stream);
}

intptr_t Problem::compute(const Array &room, MgpuStream stream) {
  return mgpuSpGEMMCompute(steps, given.modeA, given.modeB, a.handle, b.handle,
                           c.handle, given.resultType(), room.bytes, room.data,
                           stream);
}

void Problem::copy(MgpuStream stream) {
  mgpuSpGEMMCopy(steps, given.modeA, given.modeB, a.handle, b.handle, c.handle,
                 given.resultType(), stream);
}

void Problem::issue(MgpuStream stream) {
  if (wasRefused())
    return;
  if (given.operation == SpMV)
    return mgpuSpMV(given.modeA, a.handle, b.handle, c.handle,
                    given.resultType(), buffer.data, stream);
  if (given.operation != SpGEMM)
    return (given.operation == SpMM ? mgpuSpMM : mgpuSDDMM)(
        given.modeA, given.modeB, a.handle, b.handle, c.handle,
        given.resultType(), buffer.data, stream);
  const std::function<void()> sequence[] = {
      [&] { buffer.assignGarbage(estimate({}, stream), stream); },
      [&] { estimate(buffer, stream); },
      [&] { secondBuffer.assignGarbage(compute({}, stream), stream); },
      [&] { compute(secondBuffer, stream); },
      [&] { c.makeRoomForResult(stream); },
      [&] { copy(stream); }};
  for (const auto &step : sequence)
    if (!wasRefused())
      step();
}

void Problem::solve(MgpuStream stream) {
  prepare(stream);
  issue(stream);
}

void Problem::check(MgpuStream stream, int times, const Array *copy) {
  // Read first, so that the host's own sums give a late product no time.
  HostMatrix result = c.read(copy ? *copy : c.values, stream);
  HostMatrix expected = c.host;
  for (int i = 0; i < (given.operation == SpGEMM ? 1 : times); ++i)
    expected.addProduct(a.host.in(given.modeA), b.host.in(given.modeB));
  if (given.operation == SDDMM)
    expected.zeroWhatIsNotStored();
  EXPECT_EQ(result.differenceFrom(expected), "");
}

std::optional<Refusal> expectRightOrRefused(const Case &given,
                                            MgpuStream stream) {
  Problem problem(given, stream);
  const Array &written =
      given.operation == SpGEMM ? problem.c.outer : problem.c.values;
  Bytes before = written.read(stream);
  std::optional<Refusal> refusal = refusalOf([&] { problem.solve(stream); });
  if (!refusal) {
    problem.check(stream);
    return refusal;
  }
  EXPECT_FALSE(mustSucceed(given)) << refusal->message;
  EXPECT_TRUE(refusal->code == MGPU_ERROR_UNAVAILABLE ||
              refusal->code == MGPU_ERROR_INVALID_ARGUMENT)
      << refusal->message;
  for (const char *part : {nameOf(given.operation), nameOf(given.type),
                           nameOf(given.resultType())})
    EXPECT_THAT(refusal->message, testing::HasSubstr(part));
  EXPECT_TRUE(written.read(stream) == before)
      << "the destination changed, though " << refusal->message;
  return refusal;
}

static MgpuFunction statelessKernel(const char *name) {
#ifdef MGPU_TEST_HAS_PTX
  return kernel(name);
#else
  static MgpuModule module = loadBitcode("stateless");
  return mgpuModuleGetFunction(module, name);
#endif
}

void keepBusy(MgpuStream stream) {
  launch(stream, statelessKernel("delay"), /*microseconds=*/uint32_t{20000});
}

void copyByKernel(Array &to, const Array &from, MgpuStream stream) {
  launch(stream, statelessKernel("copy"), to.data, from.data,
         uint32_t(from.bytes / sizeof(uint32_t)));
}

LateInput::LateInput(Array &array, MgpuStream stream) : array(array) {
  saved.assign(array.read(stream), stream);
  // A kernel's first launch may wait for the device, so it happens here.
  copyByKernel(array, saved, stream);
  mgpuMemset32(array.data, 0, array.bytes / sizeof(uint32_t), stream);
  mgpuStreamSynchronize(stream);
}

void LateInput::arrive(MgpuStream stream) {
  keepBusy(stream);
  copyByKernel(array, saved, stream);
}

/// Taken before each test's own output is redirected.
static const int notes =
    std::getenv("MGPU_TEST_VERBOSE") ? dup(STDOUT_FILENO) : -1;

void note(const std::string &line) {
  if (notes >= 0)
    std::ignore = write(notes, (line + "\n").c_str(), line.size() + 1);
}

SparseFixture::SparseFixture() {
  setenv("MGPU_CPU_DEVICES", "2", /*overwrite=*/0);
  mgpuSetErrorHandler(onError, nullptr);
  stream = mgpuStreamCreate();
}

SparseFixture::~SparseFixture() {
  // A test may have left the device faulted.
  refusalOf([&] { mgpuStreamDestroy(stream); });
}

} // namespace mgpu::test
