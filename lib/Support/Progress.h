// A line on the terminal while the process compiles. It shows once compiling
// has taken two seconds in all, and is erased afterwards. Thread safe.

#ifndef MGPU_SUPPORT_PROGRESS_H
#define MGPU_SUPPORT_PROGRESS_H

#include <cstddef>
#include <memory>

namespace mgpu {

class Progress {
public:
  /// `stage` is a literal, and `total` its count of steps if that is known.
  explicit Progress(const char *stage, size_t total = 0);
  Progress(const Progress &) = delete;
  ~Progress();

  void begin(const char *stage, size_t total = 0);
  void advance();
  /// Makes way for a message.
  void erase();

private:
  struct Line;

  /// Null unless standard error is a terminal.
  std::shared_ptr<Line> line;
};

} // namespace mgpu

#endif
