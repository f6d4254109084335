#include "Runtime/Observe/Sink.h"
#include "Support/Descriptors.h"
#include "Support/Error.h"

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <sys/file.h>
#include <sys/stat.h>
#include <utility>

namespace mgpu::trace {
namespace {

/// "run.json" and "rank1" give "run.rank1.json".
std::string withTag(const std::string &path, const std::string &tag) {
  size_t dot = path.rfind('.');
  return concat(path.substr(0, dot), '.', tag, path.substr(dot));
}

struct Microseconds {
  int64_t nanoseconds;
};

class Timeline final : public Sink {
public:
  Timeline(const std::string &wanted, std::optional<int> rank, size_t limit)
      : limit(limit) {
    if (!claim(rank ? withTag(wanted, concat("rank", *rank)) : wanted) &&
        !claim(withTag(path, concat("pid", process))))
      refuseFile("another process is writing it");
    append("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    name("process", process, 0,
         concat(program_invocation_short_name,
                rank ? concat(", rank ", *rank) : ""),
         /*separator=*/"");
    if (ftruncate(file, 0) != 0 || !write())
      refuseFile(std::strerror(errno));
  }
  ~Timeline() override {
    if (ownsFile())
      close(file);
  }

  void nameThread(int thread, std::string_view title) override {
    name("thread", process, thread, title);
  }

  void nameDevice(int device, std::string_view title) override {
    name("process", firstMadeUpId + device, 0, title);
  }

  void add(const HostSpan &span) override {
    constexpr const char *categories[] = {"call", "wait", "compile", "compile"};
    slice(span.name, categories[span.kind], process, span.thread, span.start,
          span.end);
    append("}");
  }

  void add(const MemorySample &sample) override {
    append(",\n{\"ph\":\"C\",\"name\":\"", sample.use,
           " memory\",\"pid\":", firstMadeUpId + sample.device,
           ",\"ts\":", Microseconds{sample.time},
           ",\"args\":{\"in use\":", sample.inUse,
           ",\"cached\":", sample.cached, "}}");
  }

  void add(const backend::Activity &activity) override {
    if (!activity.isTimed()) {
      ++untimed;
      return;
    }
    int stream = trackOf(activity);
    slice(escape(activity.name), activity.bytes ? "transfer" : "kernel",
          firstMadeUpId + activity.device, stream, activity.start,
          activity.end);
    if (activity.bytes)
      append(",\"args\":{\"bytes\":", activity.bytes, "}");
    append("}");
  }

  void save() override {
    if (whyCut.empty() && !pending.empty()) {
      if (written + pending.size() + trailer.size() > limit)
        whyCut = concat("it has reached ", formatBytes(limit));
      else if (!ownsFile())
        whyCut = "the program closed its file";
      else if (!write())
        cutAfterFailure();
    }
    pending.clear();
  }

  void finish(const Ending &ending) override {
    save();
    std::string text = "mgpu: wrote the trace to " + path;
    if (!ending.clock.empty())
      text += ", with device times from " + ending.clock;
    if (size_t missing = untimed + ending.lostActivities)
      text += concat("; it lacks ", missing, " pieces of work with no times");
    if (!whyCut.empty())
      text += "; it ends early, since " + whyCut;
    std::fprintf(stderr, "%s\n", text.c_str());
  }

private:
  /// Devices show as processes, and streams as their threads. No real one has
  /// an id this high.
  static constexpr int firstMadeUpId = 5'000'000, firstStreamId = 6'000'000;
  /// A program may hand us new streams for ever.
  static constexpr size_t rememberedStreams = 4096;
  /// Ends each write, and the next one overwrites it, so the file stays valid.
  static constexpr std::string_view trailer = "\n]}\n";

  [[noreturn]] void refuseFile(const char *cause) const {
    if (file >= 0)
      close(file);
    fail(Failure::InvalidSetting, "MGPU_TRACE: cannot write ", path, ": ",
         cause);
  }

  /// False if another process, such as a parent, is tracing into that file.
  bool claim(const std::string &candidate) {
    path = candidate;
    reserveStandardDescriptors();
    // A FIFO would block.
    file =
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (file < 0 || fstat(file, &identity) != 0)
      refuseFile(std::strerror(errno));
    if (flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
      return true;
    close(std::exchange(file, -1));
    return false;
  }

  /// A program that closes all descriptors gets our number for a file of its
  /// own.
  bool ownsFile() const {
    struct stat now{};
    return fstat(file, &now) == 0 && now.st_dev == identity.st_dev &&
           now.st_ino == identity.st_ino;
  }

  bool write() {
    pending += trailer;
    for (size_t done = 0; done < pending.size();) {
      ssize_t count = pwrite(file, &pending[done], pending.size() - done,
                             off_t(written + done));
      if (count < 0 && errno != EINTR)
        return false;
      done += std::max<ssize_t>(count, 0);
    }
    written += pending.size() - trailer.size();
    pending.clear();
    return true;
  }

  void cutAfterFailure() {
    whyCut = concat("a write failed (", std::strerror(errno), ")");
    pending.clear();
    if (ftruncate(file, off_t(written + trailer.size())) != 0 || !write())
      whyCut += ", and it may be damaged";
  }

  int trackOf(const backend::Activity &activity) {
    if (tracks.size() == rememberedStreams)
      tracks.clear();
    auto [track, isNew] = tracks.try_emplace({activity.device, activity.stream},
                                             firstStreamId + streamCount);
    if (isNew)
      name("thread", firstMadeUpId + activity.device, track->second,
           concat("stream ", streamCount++));
    return track->second;
  }

  void name(const char *what, int pid, int tid, std::string_view title,
            const char *separator = ",\n") {
    append(separator, "{\"ph\":\"M\",\"name\":\"", what,
           "_name\",\"pid\":", pid, ",\"tid\":", tid, ",\"args\":{\"name\":\"",
           escape(title), "\"}}");
  }

  /// Leaves the object open.
  void slice(std::string_view escaped, const char *category, int pid, int tid,
             int64_t start, int64_t end) {
    if (pending.size() > mebibyte)
      save();
    append(",\n{\"ph\":\"X\",\"name\":\"", escaped, "\",\"cat\":\"", category,
           "\",\"pid\":", pid, ",\"tid\":", tid,
           ",\"ts\":", Microseconds{start},
           ",\"dur\":", Microseconds{end - start});
  }

  // Not concat, which would take longer than the calls that are traced.
  void append(const auto &...parts) { (put(parts), ...); }
  void put(std::string_view text) { pending += text; }
  void put(uint64_t number) {
    char digits[20];
    put({digits, std::to_chars(digits, std::end(digits), number).ptr});
  }
  void put(Microseconds time) {
    // The clock may go back when the machine wakes from sleep.
    uint64_t nanoseconds = std::max<int64_t>(time.nanoseconds, 0);
    put(nanoseconds / 1000);
    put(1000 + nanoseconds % 1000);
    pending[pending.size() - 4] = '.';
  }

  const size_t limit;
  const int process = getpid();
  std::string path;
  int file = -1;
  struct stat identity{};
  /// Without the trailer.
  size_t written = 0;
  std::string pending;
  std::string whyCut;
  size_t untimed = 0;
  std::map<std::pair<int, uint64_t>, int> tracks;
  int streamCount = 0;
};

} // namespace

std::unique_ptr<Sink> makeTimeline(const std::string &path,
                                   std::optional<int> rank, size_t limit) {
  return std::make_unique<Timeline>(path, rank, limit);
}

} // namespace mgpu::trace
