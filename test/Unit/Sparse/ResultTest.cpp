// Products against a dense reference, in every format, type, mode and size.

#include "Unit/Sparse/Problem.h"

using namespace mgpu::test;

namespace {

class Result : public SparseFixture,
               public testing::WithParamInterface<Operation> {
protected:
  /// Tries each mode, and lists those refused: "all", or such as "TN,HN".
  std::string refusedModes(Case given) {
    std::string refused;
    bool allRefused = true;
    for (Mode modeA : {Plain, Transpose, Conjugate})
      for (Mode modeB : {Plain, Transpose, Conjugate}) {
        if (given.operation == SpMV && modeB != Plain)
          continue;
        given.modeA = modeA;
        given.modeB = modeB;
        given.seed = ++seed;
        if (expectRightOrRefused(given, stream))
          refused += {',', "NTH"[modeA], "NTH"[modeB]};
        else
          allRefused = false;
      }
    return allRefused ? "all" : refused.erase(0, 1);
  }

  /// Lists what was refused as positions/indices:modes.
  std::string refusedIndices(Case given) {
    constexpr std::pair<Index, Index> pairs[] = {
        {Index16, Index16}, {Index32, Index32}, {Index64, Index64},
        {Index64, Index32}, {Index32, Index64}, {Index32, Index16}};
    std::string refused;
    bool allRefused = true;
    for (auto [positions, indices] : pairs) {
      if (given.format < Csr && positions != indices)
        continue;
      given.positions = positions;
      given.indices = indices;
      std::string modes = refusedModes(given);
      allRefused &= modes == "all";
      if (!modes.empty())
        refused += " " + std::to_string(8 << positions) + "/" +
                   std::to_string(8 << indices) + ":" + modes;
    }
    return allRefused ? " all" : refused.empty() ? " none" : refused;
  }

  void tryAll(std::initializer_list<Type> types) {
    for (Format format : sparseFormats)
      for (Type type : types)
        if (!HasFailure())
          note(std::string(nameOf(GetParam())) + " " + nameOf(format) + " " +
               nameOf(type) +
               " refused:" + refusedIndices({GetParam(), format, type}));
  }

  unsigned seed = 0;
};

TEST_P(Result, RealTypesAreRightOrClearlyRefusedInEveryFormatAndMode) {
  tryAll({F32, F64, F16, BF16, I8});
}

TEST_P(Result, ComplexTypesAreRightOrClearlyRefusedInEveryFormatAndMode) {
  tryAll({C16, C32, C64});
}

TEST_P(Result, IsRightForAHundredThousandRows) {
  for (Format format : {Csr, CooAoS})
    if (GetParam() != SpGEMM || format == Csr)
      expectRightOrRefused({.operation = GetParam(),
                            .format = format,
                            .rows = 100000,
                            .depth = 6,
                            .columns = 4},
                           stream);
}

INSTANTIATE_TEST_SUITE_P(Sparse, Result, testing::ValuesIn(operations),
                         [](const auto &info) { return nameOf(info.param); });

using Edge = SparseFixture;

TEST_F(Edge, NoEntriesRowsOrColumnsSucceedInEveryFormat) {
  for (Operation operation : operations)
    for (Format format : sparseFormats)
      for (Mode mode : {Plain, Transpose}) {
        if (operation == SpGEMM && format != Csr)
          continue;
        std::vector<Case> cases(4, {operation, format, F32, mode});
        cases[0].percent = cases[1].rows = cases[2].depth = 0;
        cases[3].columns = 0;
        if (operation == SpMV)
          cases.pop_back();
        for (const Case &given : cases) {
          Problem problem(given, stream);
          problem.solve(stream);
          problem.check(stream);
        }
      }
}

TEST_F(Edge, OddAndTinySizesAreRight) {
  constexpr int64_t sizes[][3] = {{1, 1, 1}, {1, 7, 5},   {7, 1, 5},
                                  {7, 5, 1}, {257, 3, 5}, {3, 33, 65}};
  for (Operation operation : operations)
    for (Format format : {Coo, CooAoS, Csr, Csc})
      for (Mode mode : {Plain, Transpose})
        for (auto [rows, depth, columns] : sizes)
          expectRightOrRefused({.operation = operation,
                                .format = format,
                                .modeA = mode,
                                .modeB = operation == SpMV ? Plain : mode,
                                .rows = rows,
                                .depth = depth,
                                .columns = columns,
                                .percent = 80},
                               stream);
}

TEST_F(Edge, SpGEMMOfOperandsThatNeverMeetHasNoEntries) {
  Case given{SpGEMM};
  HostMatrix a(given.rows, given.depth), b(given.depth, given.columns);
  // A has only column 0, and B only row 1.
  a.values[0] = b.values[b.columns] = 1;
  a.isStored[0] = b.isStored[b.columns] = true;
  Problem problem(given, a, b, stream);
  problem.solve(stream);
  EXPECT_EQ(problem.c.values.bytes, 0u);
  problem.check(stream);
}

TEST_F(Edge, DescriptorsAndBuffersMayBeUsedAgain) {
  for (Operation operation : operations) {
    Problem problem({operation}, stream);
    problem.solve(stream);
    problem.issue(stream);
    problem.check(stream, /*times=*/2);
  }
}

} // namespace
