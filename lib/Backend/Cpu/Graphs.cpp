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

Job jobOf(Context &context, const Node &node) {
  TaskQueue unused{context.fault};
  auto *stream = reinterpret_cast<Stream>(&unused);
  Recording recording = std::make_shared<std::vector<Job>>();
  context.capture(stream, recording);
  absl::Cleanup end = [&] { context.endCapture(stream); };
  issue(node, *makeMemory(context), stream);
  return std::move(recording->front());
}

class CpuGraph final : public Graph {
public:
  CpuGraph(Context &context, Recording jobs)
      : context(context), jobs(std::move(jobs)) {}

  void launch(Stream stream) override {
    context.wait(stream, latest);
    for (const Job &job : *jobs)
      context.submit(stream, job);
    latest = context.mark(stream);
  }

  void update(size_t index, const Node &node) override {
    (*jobs)[index] = jobOf(context, node);
  }

private:
  Context &context;
  const Recording jobs;
  Point latest;
};

class CpuGraphs final : public Graphs {
public:
  explicit CpuGraphs(Context &context) : context(context) {}

  void beginCapture(Stream stream) override {
    context.capture(stream, std::make_shared<std::vector<Job>>());
  }

  std::unique_ptr<Graph> endCapture(Stream stream) override {
    return std::make_unique<CpuGraph>(context, context.endCapture(stream));
  }

  std::unique_ptr<Graph> chain(std::span<const Node> nodes) override {
    Recording jobs = std::make_shared<std::vector<Job>>();
    for (const Node &node : nodes)
      jobs->push_back(jobOf(context, node));
    return std::make_unique<CpuGraph>(context, jobs);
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
