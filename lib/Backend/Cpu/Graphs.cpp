#include "Backend/Cpu/Device.h"
#include "Support/Undo.h"
#include <absl/cleanup/cleanup.h>

namespace mgpu::backend::cpu {

Recording Context::recordingOf(Stream stream) {
  if (!anyCapture)
    return nullptr;
  Lock lock(captureMutex);
  auto found = captures.find(stream);
  return found == captures.end() ? nullptr : found->second;
}

void Context::capture(Stream stream, const Recording &into) {
  Lock lock(captureMutex);
  captures[stream] = into;
  anyCapture = true;
}

Recording Context::endCapture(Stream stream) {
  Lock lock(captureMutex);
  Recording ended = captures.at(stream);
  std::erase_if(captures,
                [&](const auto &entry) { return entry.second == ended; });
  anyCapture = !captures.empty();
  return ended;
}

namespace {

Task taskOf(Context &context, const Node &node) {
  TaskQueue unused{context.fault};
  auto *stream = reinterpret_cast<Stream>(&unused);
  Recording recording = std::make_shared<std::vector<Task>>();
  context.capture(stream, recording);
  absl::Cleanup end = [&] { context.endCapture(stream); };
  issue(node, *makeMemory(context), stream);
  return std::move(recording->front());
}

class CpuGraph final : public Graph {
public:
  CpuGraph(Context &context, Recording tasks)
      : context(context), tasks(std::move(tasks)) {}

  void launch(Stream stream) override {
    if (!latest.isReached())
      context.submit(stream, {.awaited = latest});
    for (const Task &task : *tasks)
      context.submit(stream, task);
    latest = context.host.pool.mark(context.queueOf(stream));
  }

  void update(size_t index, const Node &node) override {
    (*tasks)[index] = taskOf(context, node);
  }

private:
  Context &context;
  const Recording tasks;
  Marker latest;
};

class CpuGraphs final : public Graphs {
public:
  explicit CpuGraphs(Context &context) : context(context) {}

  void beginCapture(Stream stream) override {
    context.capture(stream, std::make_shared<std::vector<Task>>());
  }

  std::unique_ptr<Graph> endCapture(Stream stream) override {
    return std::make_unique<CpuGraph>(context, context.endCapture(stream));
  }

  std::unique_ptr<Graph> chain(std::span<const Node> nodes) override {
    Recording tasks = std::make_shared<std::vector<Task>>();
    for (const Node &node : nodes)
      tasks->push_back(taskOf(context, node));
    return std::make_unique<CpuGraph>(context, tasks);
  }

  void tieToCapture(Stream, void (*)(void *), void *) override {
    refuse("on the CPU device, only mgpuGraphBegin starts a capture");
  }

  /// There are none.
  int relaxRules() override { return 0; }
  void restoreRules(int) noexcept override {}

private:
  Context &context;
};

} // namespace

std::unique_ptr<Graphs> makeGraphs(Context &context) {
  return std::make_unique<CpuGraphs>(context);
}

} // namespace mgpu::backend::cpu
