#include "Tasks.h"

#include "Errors.h"
#include "ExecutionEngine/Hosting.h"

// MLIR's header for these needs its others.
extern "C" {
using Resume = void (*)(void *);
void mlirAsyncRuntimeExecute(void *, Resume);
void mlirAsyncRuntimeAwaitTokenAndExecute(void *, void *, Resume);
void mlirAsyncRuntimeAwaitValueAndExecute(void *, void *, Resume);
void mlirAsyncRuntimeAwaitAllInGroupAndExecute(void *, void *, Resume);
}

namespace mgpu::python {

void Tasks::begin() {
  const std::lock_guard lock(mutex);
  ++running;
}

void Tasks::end() {
  const std::lock_guard lock(mutex);
  --running;
  changed.notify_all();
}

void Tasks::fail(const std::string &message) {
  const std::lock_guard lock(mutex);
  if (first.empty())
    first = message;
  changed.notify_all();
}

std::string Tasks::failure() {
  const std::lock_guard lock(mutex);
  return first;
}

void Tasks::awaitFlag(const bool &flag) {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return flag || !first.empty(); });
}

void Tasks::set(bool &flag) {
  const std::lock_guard lock(mutex);
  flag = true;
  changed.notify_all();
}

void Tasks::awaitEnds() {
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return running == 0; });
}

namespace {

using Job = std::function<void()>;
using AwaitAndExecute = void(void *awaited, void *argument, Resume);

void runJob(void *job) { (*std::unique_ptr<Job>(static_cast<Job *>(job)))(); }

/// A thread with no scope, such as a callback's, is one call of its own.
std::shared_ptr<Tasks> currentTasks() {
  ErrorScope *scope = ErrorScope::current();
  return scope ? scope->tasks() : std::make_shared<Tasks>(/*call=*/0);
}

void resumeGuarded(const std::shared_ptr<Tasks> &tasks, void *coroutine,
                   Resume resume) {
  const bool isOutermost = !ErrorScope::current();
  try {
    ErrorScope(tasks).run([&] { resume(coroutine); });
  } catch (const std::runtime_error &) {
    if (isOutermost)
      hosting::unwind();
  }
  tasks->end();
}

void execute(void *coroutine, Resume resume) {
  const std::shared_ptr<Tasks> tasks = currentTasks();
  tasks->begin();
  mlirAsyncRuntimeExecute(
      new Job([=] { resumeGuarded(tasks, coroutine, resume); }), runJob);
}

/// What it awaits may have failed, so it begins only when it is resumed.
template <AwaitAndExecute original>
void executeLater(void *awaited, void *coroutine, Resume resume) {
  original(awaited, new Job([=, tasks = currentTasks()] {
             tasks->begin();
             resumeGuarded(tasks, coroutine, resume);
           }),
           runJob);
}

/// A task that has failed never completes its token.
template <AwaitAndExecute original>
void await(void *awaited) {
  {
    const std::shared_ptr<Tasks> tasks = currentTasks();
    const auto isReady = std::make_shared<bool>();
    original(awaited, new Job([=] { tasks->set(*isReady); }), runJob);
    tasks->awaitFlag(*isReady);
  }
  stopIfFailed();
}

} // namespace

std::map<std::string, void *> taskDefinitions() {
  std::map<std::string, void *> all = {
      {"mlirAsyncRuntimeExecute", reinterpret_cast<void *>(execute)}};
  auto add = [&]<AwaitAndExecute original>(const std::string &kind) {
    const std::string name = "mlirAsyncRuntimeAwait" + kind;
    all[name] = reinterpret_cast<void *>(await<original>);
    all[name + "AndExecute"] = reinterpret_cast<void *>(executeLater<original>);
  };
  add.operator()<mlirAsyncRuntimeAwaitTokenAndExecute>("Token");
  add.operator()<mlirAsyncRuntimeAwaitValueAndExecute>("Value");
  add.operator()<mlirAsyncRuntimeAwaitAllInGroupAndExecute>("AllInGroup");
  return all;
}

} // namespace mgpu::python
