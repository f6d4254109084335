// Child processes. The main process never loads a runtime or the driver, so a
// fork of it is a fresh process as far as they can tell: no benchmark sees the
// pools, caches or leaks of another.
//
// A child fails, and these functions throw, if it exits with a status other
// than 0 or writes to standard error, which is all that LLVM's runtime does
// about an error.

#ifndef MGPU_BENCH_PROCESS_H
#define MGPU_BENCH_PROCESS_H

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

namespace mgpu::bench {

/// Runs a program, with no shell, and returns its standard output. Given a
/// `report`, its standard error must contain that.
std::string runCommand(std::vector<std::string> arguments,
                       const std::string &input = "",
                       std::string_view report = "");

/// Sends a line to a program, and returns its next line of output.
using Conversation = std::function<std::string(const std::string &)>;

/// The program's input ends when the last copy of the result is gone. It may
/// write to standard error, which is shown only if it stops answering.
Conversation startConversation(std::vector<std::string> arguments);

/// Calls `work` in a fork, and returns its result.
std::string runForked(const std::function<std::string()> &work);

/// The same for a list of plain values.
template <typename T>
std::vector<T> collectInChild(const std::function<std::vector<T>()> &work) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::string bytes = runForked([&] {
    std::vector<T> values = work();
    return std::string(reinterpret_cast<const char *>(values.data()),
                       values.size() * sizeof(T));
  });
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char *>(values.data()), bytes.size());
  return values;
}

/// The same for one plain value.
template <typename Work>
auto inChild(const Work &work) {
  using T = decltype(work());
  return collectInChild<T>([&] { return std::vector<T>{work()}; }).at(0);
}

} // namespace mgpu::bench

#endif
