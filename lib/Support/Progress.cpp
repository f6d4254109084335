#include "Support/Progress.h"

#include "Support/Clock.h"
#include "Support/Mutex.h"
#include "Support/Threads.h"

#include <cstdio>
#include <string>
#include <unistd.h>
#include <utility>

namespace mgpu {

static constexpr int64_t oneSecond = 1'000'000'000, silentTime = 2 * oneSecond;
static constexpr std::chrono::milliseconds redrawInterval{100};
static std::atomic<int64_t> earlierCompileTime = 0;

struct Progress::Line {
  int64_t elapsed() const { return steadyNanoseconds() - start; }

  /// Leaves the cursor in the first column, for what others may print.
  void show(std::string text) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    size_t old = std::exchange(width, text.size());
    text.resize(std::max(old, width), ' ');
    if (!text.empty())
      std::fprintf(stderr, "%s\r", text.c_str());
  }

  /// False once the work is over.
  bool redraw() {
    Lock lock(mutex);
    if (int64_t time = earlierCompileTime + elapsed();
        stage && time >= silentTime)
      show(std::string("mgpu: ") + stage +
           (total > 1
                ? ", " + std::to_string(done) + " of " + std::to_string(total)
                : "") +
           " (" + std::to_string(time / oneSecond) + " s)");
    return stage;
  }

  const int64_t start = steadyNanoseconds();
  Mutex mutex;
  const char *stage ABSL_GUARDED_BY(mutex) = nullptr;
  size_t done ABSL_GUARDED_BY(mutex) = 0, total ABSL_GUARDED_BY(mutex) = 0,
              width ABSL_GUARDED_BY(mutex) = 0;
};

Progress::Progress(const char *stage, size_t total) {
  if (!isatty(STDERR_FILENO))
    return;
  line = std::make_shared<Line>();
  begin(stage, total);
  startThread([shown = line] {
    do
      std::this_thread::sleep_for(redrawInterval);
    while (shown->redraw());
  });
}

Progress::~Progress() {
  begin(/*stage=*/nullptr);
  erase();
  if (line)
    earlierCompileTime += line->elapsed();
}

void Progress::begin(const char *stage, size_t total) {
  if (!line)
    return;
  Lock lock(line->mutex);
  line->stage = stage;
  line->done = 0;
  line->total = total;
}

void Progress::advance() {
  if (!line)
    return;
  Lock lock(line->mutex);
  ++line->done;
}

void Progress::erase() {
  if (!line)
    return;
  Lock lock(line->mutex);
  line->show("");
}

} // namespace mgpu
