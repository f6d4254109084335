// What the CPU device, its compiler plugin and compiled kernels share. The two
// libraries are built together, and none of this is public.

#ifndef MGPU_BACKEND_CPU_ABI_H
#define MGPU_BACKEND_CPU_ABI_H

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mgpu::backend::cpu {

constexpr uint32_t warpSize = 32;
constexpr uint32_t warpgroupSize = 4 * warpSize;
/// From the workgroup memory of one block of a cluster to that of the next.
constexpr size_t clusterStride = size_t{1} << 18;
constexpr size_t sharedAlignment = 1024;
constexpr size_t argumentAlignment = 128;

struct Worker;

/// Constant while a block runs.
struct Block {
  std::array<uint32_t, 3> index;
  std::array<uint32_t, 3> size;
  std::array<uint32_t, 3> gridSize;
  uint32_t dynamicSharedBytes;
  const void *arguments;
  void *shared;
  void *dynamicShared;
  /// Of the cluster's first block. As an integer, an address in workgroup
  /// memory is its offset from there.
  void *window;
  std::array<uint32_t, 3> clusterSize;
  uint32_t rank;
  /// The device numbers a cluster's threads through, in whole warps.
  uint32_t firstThread;
  uint32_t isClusterExplicit;
  /// As in Arena.h.
  uintptr_t aliasBegin;
  size_t aliasSpan;
  Worker *worker;
};

inline uint32_t threadsOf(const Block &block) {
  return block.size[0] * block.size[1] * block.size[2];
}

/// How a store through a tensor map combines with what is there.
enum class Reduction : uint32_t {
  None,
  Add,
  Min,
  Max,
  Increment,
  Decrement,
  And,
  Or,
  Xor
};

/// Which of a kernel's accesses call the device first.
enum class Checks {
  /// `reach`, for host addresses that do not come from an argument.
  Indirect,
  /// `reach`, for all. Such a program uses the variables of another.
  Reach,
  /// `read` and `write`, for MGPU_CHECK.
  All,
};

/// The threads for which an access is atomic, or to which a fence gives order.
enum class Scope : uint32_t { None, Block, Device };

/// What is known of an access when it is compiled.
struct Site {
  static constexpr uint32_t placeLimit = 1 << 11;

  /// In Program::places.
  uint32_t place : 16;
  Scope scope : 2;
  uint32_t acquires : 1;
  uint32_t releases : 1;
  /// For a write: the value depends on the old one.
  uint32_t updates : 1;
  uint32_t alignmentShift : 3;
  /// Tells nearby sites apart.
  uint32_t number : 8;
};

/// Why a thread stopped. The operands are fields of Thread.
enum class Stop : uint32_t {
  Done,
  /// In a loop that may be waiting for another thread.
  Spin,
  /// Its test of a barrier has failed.
  Poll,

  // `group` is the barrier, `count` its threads or 0 for all, and `value` the
  // predicate to reduce.
  Barrier,
  BarrierArrive,
  BarrierCount,
  BarrierAnd,
  BarrierOr,

  // `group` is the mask of lanes; for the first, a number for the instruction.
  ActiveMask,
  WarpSync,
  Elect,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  VoteAll,
  VoteAny,
  VoteUniform,
  VoteBallot,
  MatchAny,
  MatchAll,
  ReduceAdd,
  ReduceMin,
  ReduceMax,
  ReduceUnsignedMin,
  ReduceUnsignedMax,
  ReduceAnd,
  ReduceOr,
  ReduceXor,

  // `value` is the address of the thread's Operands.
  WarpMatrix,
  WarpgroupMatrix,
};

struct Thread {
  Stop stop;
  uint32_t group;
  /// For a shuffle, its lane operand.
  uint32_t count;
  uint32_t clamp;
  uint64_t value;
  /// The low half is the result, and bit 32 any predicate that comes with it.
  uint64_t result;
  /// A coroutine frame, whose first word is the function that resumes it.
  void *frame;
};

struct CompiledKernel {
  struct Parameter {
    size_t offset;
    size_t size;
    /// The kernel may reach memory through it.
    bool isPointer = false;
  };

  struct Shared {
    std::string name;
    size_t offset, bytes;
  };

  std::string name;
  /// Where it begins, as `file:line`; empty if the bitcode does not say.
  std::string place;
  /// What the kernel uses that the device lacks. If set, there is no code.
  std::string refusal;
  std::vector<Parameter> parameters;
  int64_t maxThreads = 1024;
  int64_t staticSharedBytes = 0;
  std::vector<Shared> sharedVariables;
  size_t dynamicSharedOffset = 0;
  /// All 0 unless it demands one.
  std::array<uint32_t, 3> clusterSize{};
  /// It calls a member of Async.
  bool isAsync = false;
  /// Has a loop that may be waiting for another thread or block.
  bool polls = false;
  /// Each of its addresses is an offset from an argument or a variable.
  bool isDirect = false;

  /// For a kernel whose threads never stop: runs all of a block's.
  void (*runBlock)(const Block *) = nullptr;
  /// For any other: runs one thread up to its first stop.
  void *(*startThread)(const Block *, uint32_t x, uint32_t y, uint32_t z,
                       Thread *) = nullptr;
  size_t frameBytes = 0;
};

/// Owns the code of one module.
struct Program {
  struct Global {
    std::string name;
    size_t bytes;
    bool isWritable;
    void *address;
  };

  virtual ~Program() = default;

  bool hasLines() const {
    return !kernels.empty() && !kernels[0].place.empty();
  }

  /// Why the bitcode did not compile. If set, there is nothing else.
  std::string problem;
  std::vector<CompiledKernel> kernels;
  std::vector<Global> globals;
  /// The `file:line` of accesses. The first is empty, for those with none.
  std::vector<std::string> places{""};
  /// Its kernels are the runtime's own, whose operands have been checked.
  bool isBuiltIn = false;
  bool prints = false;
  bool isFromCache = false;
};

/// The device's side of what kernels call, as Library.cpp names it. They are
/// linked by name, since cached code outlives the process.
using DeviceLibrary = std::span<const std::pair<const char *, void *>>;

/// The plugin exports one of these as `mgpuCpuCompiler`. Thread safe.
struct Compiler {
  std::unique_ptr<Program> (*compile)(std::string_view bitcode,
                                      DeviceLibrary library, Checks checks,
                                      const Program *ownerOfVariables);
};

} // namespace mgpu::backend::cpu

#endif
