#include "Runtime/Ops/MemRefs/Overlap.h"

#include <absl/container/inlined_vector.h>
#include <algorithm>
#include <numeric>

namespace mgpu::memrefs {
namespace {

/// Stands for the multiples of `stride`, from 0 to `most` times.
struct Term {
  int64_t reach() const { return stride * most; }

  int64_t stride;
  int64_t most;
};

using Terms = absl::InlinedVector<Term, 20>;

void addTerms(const MemRef &memref, Terms &terms) {
  if (memref.elementBytes > 1)
    terms.push_back({1, memref.elementBytes - 1});
  for (size_t i = 0; i < memref.sizes.size(); ++i)
    if (memref.sizes[i] > 1)
      terms.push_back({std::abs(memref.strideBytes(i)), memref.sizes[i] - 1});
}

/// Looks for one multiple of each term, such that they add up to a goal.
class SumSearch {
public:
  explicit SumSearch(Terms terms) {
    std::ranges::sort(terms, {}, &Term::stride);
    for (Term term : terms) {
      if (term.stride == 0)
        continue;
      Level &last = levels.back();
      if (levels.size() > 1 && term.stride % last.stride == 0 &&
          term.stride <= last.reach() + last.stride) {
        // Together they leave no gap, and so are one term.
        last.most += term.reach() / last.stride;
        last.totalReach += term.reach();
      } else {
        levels.push_back({term, last.totalReach + term.reach(),
                          std::gcd(last.divisor, term.stride)});
      }
    }
  }

  bool finds(int64_t goal) { return finds(goal, levels.size() - 1); }

private:
  /// A term, with what holds of it and all smaller ones together.
  struct Level : Term {
    int64_t totalReach;
    int64_t divisor;
  };

  bool finds(int64_t goal, size_t depth) {
    const Level &level = levels[depth];
    if (goal <= 0 || goal > level.totalReach || goal % level.divisor != 0)
      return goal == 0;
    int64_t below = levels[depth - 1].totalReach;
    for (int64_t times = std::min(level.most, goal / level.stride);
         times >= 0 && goal - times * level.stride <= below && --stepsLeft > 0;
         --times)
      if (finds(goal - times * level.stride, depth - 1))
        return true;
    return false;
  }

  absl::InlinedVector<Level, 20> levels{Level{}};
  int stepsLeft = 10'000;
};

} // namespace

bool overlapsItself(const MemRef &memref) {
  Terms terms;
  addTerms(memref, terms);
  std::ranges::sort(terms, {}, &Term::stride);
  // Two places coincide if one is ahead in some term, by as much as it is
  // behind in the smaller ones, in each of which it may lie either way.
  int64_t smallerReach = 0;
  Terms differences;
  for (Term term : terms) {
    differences.push_back({term.stride, term.most - 1});
    if (term.stride <= smallerReach &&
        SumSearch(differences).finds(smallerReach - term.stride))
      return true;
    differences.back().most = 2 * term.most;
    smallerReach += term.reach();
  }
  return false;
}

bool overlap(const MemRef &one, const MemRef &other) {
  Range first = one.span(), second = other.span();
  if (!first.intersects(second))
    return false;
  // Up from the bottom of one, and down from the top of the other.
  Terms terms;
  addTerms(one, terms);
  addTerms(other, terms);
  return SumSearch(terms).finds(second.end - 1 - first.begin);
}

} // namespace mgpu::memrefs
