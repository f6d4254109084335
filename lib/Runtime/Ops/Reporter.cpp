#include "Runtime/Ops/Reporter.h"

#include "Runtime/Core/ErrorReport.h"
#include "Runtime/Ops/StrayPointers.h"

namespace mgpu {

static void endProcessIf(bool isFatal) {
  if (!isFatal)
    return;
  trace::finish(/*leaks=*/"");
  endProcess();
}

static std::string describeSuspects(Resources &resources) {
  std::vector<const void *> functions;
  for (Stream *stream : resources.streams.table.unfinished())
    std::ranges::copy(stream->timeline.unfinishedKernels(),
                      std::back_inserter(functions));
  auto title = [&](const Function &function) {
    const std::string strays =
        describeStrayArguments(resources, function.lastArguments);
    return function.title() + (strays.empty() ? "" : " (" + strays + ")");
  };
  std::set<std::string> names;
  bool others = false;
  for (const void *function : std::set(functions.begin(), functions.end())) {
    if (std::optional<std::string> name =
            resources.modules.titleOf(function, title))
      names.insert(*name);
    else
      others = true;
  }
  if (names.empty())
    return "no kernel was launched through mgpu since the last good wait";
  return concat("launched since the last good wait: ", join(names),
                others ? " and unloaded ones" : "");
}

std::string Reporter::explain(const Error &error) {
  if (error.failure == Failure::KernelFault ||
      error.failure == Failure::WorkOutOfMemory)
    faulted = true;
  if (error.failure != Failure::KernelFault ||
      std::string_view(error.what()).starts_with(backend::findingPrefix))
    return error.what();
  return concat("a kernel faulted: ", error.what(), "; ",
                describeSuspects(resources));
}

void Reporter::report(const char *entryPoint, Failure failure,
                      const char *message) {
  endProcessIf(reportError(entryPoint, failure, message));
}

void Reporter::report(const char *entryPoint, const Error &error) {
  resources.queues.spoilCapture(error.what());
  report(entryPoint, error.failure, explain(error).c_str());
}

void Reporter::reportAtExit(const Error &error) {
  if (error.failure != Failure::DriverGone)
    reportAtExit(explain(error).c_str());
}

void Reporter::reportAtExit(const char *message) {
  endProcessIf(reportErrorAtExit(message));
}

} // namespace mgpu
