// Takes a step back if an exception leaves the scope. Several run in reverse.

#ifndef MGPU_SUPPORT_UNDO_H
#define MGPU_SUPPORT_UNDO_H

#include <exception>
#include <utility>

namespace mgpu {

template <typename Action>
class Undo {
public:
  /// `action` must not throw.
  explicit Undo(Action action) : action(std::move(action)) {}
  Undo(const Undo &) = delete;
  ~Undo() {
    if (std::uncaught_exceptions() > exceptionsBefore)
      action();
  }

private:
  Action action;
  const int exceptionsBefore = std::uncaught_exceptions();
};

} // namespace mgpu

#endif
