// Device memory that one process exports and another imports.

#include "MemoryHelpers.h"

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <sys/socket.h>
#include <sys/wait.h>

using namespace mgpu::test;

namespace {

constexpr uint32_t exportedWords = 1000;
constexpr size_t exportedBytes = exportedWords * sizeof(uint32_t);

/// A child that is forked before either process has used mgpu.
class Exporter {
public:
  /// It exports a block of sevens, and calls `then` once it is told to.
  explicit Exporter(const std::function<bool(void *block)> &then) {
    int ends[2] = {};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    process = fork();
    socket = ends[process == 0];
    close(ends[process != 0]);
    if (process != 0)
      return;
    void *block = mgpuMemAllocExportable(exportedBytes);
    run(kernel("fill"), block, 7u, exportedWords);
    Message message;
    message.descriptor() = mgpuMemExport(block);
    char byte = 0;
    _exit(sendmsg(socket, &message.header, 0) != 1 ||
          read(socket, &byte, 1) != 1 || !then(block));
  }

  int receive() const {
    Message message;
    return recvmsg(socket, &message.header, 0) == 1 ? message.descriptor() : -1;
  }

  /// Gives its exit status.
  int finish() const {
    int status = -1;
    EXPECT_EQ(write(socket, "", 1), 1);
    waitpid(process, &status, 0);
    return status;
  }

private:
  struct Message {
    Message() {
      *CMSG_FIRSTHDR(&header) = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    }
    int &descriptor() {
      return *reinterpret_cast<int *>(CMSG_DATA(CMSG_FIRSTHDR(&header)));
    }

    char byte = 0;
    iovec data{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    msghdr header{.msg_iov = &data,
                  .msg_iovlen = 1,
                  .msg_control = control,
                  .msg_controllen = sizeof control};
  };

  pid_t process;
  int socket;
};

ptrdiff_t countDescriptors() {
  using Listing = std::filesystem::directory_iterator;
  return std::distance(Listing("/proc/self/fd"), Listing());
}

TEST(Export, TwoProcessesSeeEachOthersWrites) {
  Exporter exporter([](void *block) {
    return download(block, exportedWords, nullptr) == Words(exportedWords, 12);
  });
  int descriptor = exporter.receive();
  void *block = mgpuMemImport(descriptor, exportedBytes);
  close(descriptor);
  EXPECT_EQ(download(block, exportedWords, nullptr), Words(exportedWords, 7));
  MgpuStream stream = mgpuStreamCreate();
  launch(stream, kernel("delay"), 10'000u);
  launch(stream, kernel("add"), block, 5u, exportedWords);
  mgpuMemFree(block, stream);
  EXPECT_EQ(exporter.finish(), 0);
}

TEST(Export, TheMemoryOutlivesAnExporterThatIsKilled) {
  Exporter exporter([](void *) { return raise(SIGKILL) == 0; });
  int descriptor = exporter.receive();
  void *early = mgpuMemImport(descriptor, exportedBytes);
  EXPECT_TRUE(testing::KilledBySignal(SIGKILL)(exporter.finish()));
  run(kernel("add"), early, 1u, exportedWords);
  mgpuMemFree(early, nullptr);
  void *late = mgpuMemImport(descriptor, exportedBytes);
  EXPECT_EQ(download(late, exportedWords, nullptr), Words(exportedWords, 8));
}

TEST(Export, BadInputIsRefusedAndLeaksNothing) {
  auto *block = static_cast<char *>(mgpuMemAllocExportable(exportedBytes));
  int descriptor = mgpuMemExport(block), other = open("/dev/null", O_RDWR);
  EXPECT_EQ(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
  mgpuMemFree(mgpuMemImport(descriptor, exportedBytes), nullptr);
  void *plain = deviceWords(1);
  ptrdiff_t descriptors = countDescriptors();
  auto refused = [](int from, uint64_t bytes, const char *cause) {
    expectError([&] { EXPECT_EQ(mgpuMemImport(from, bytes), nullptr); },
                MGPU_ERROR_INVALID_ARGUMENT,
                {"file descriptor " + std::to_string(from), cause});
  };
  refused(-1, exportedBytes, "not open");
  refused(other, exportedBytes, "not an export");
  for (uint64_t bytes : {uint64_t{0}, uint64_t{64} << 20, UINT64_MAX})
    refused(descriptor, bytes, "another size");
  for (const void *pointer :
       {plain, static_cast<void *>(block + 4), static_cast<void *>(&other)})
    expectError([&] { EXPECT_EQ(mgpuMemExport(pointer), -1); },
                MGPU_ERROR_INVALID_ARGUMENT, {"mgpuMemAllocExportable"});
  EXPECT_EQ(countDescriptors(), descriptors);
  mgpuMemFree(block, nullptr);
  EXPECT_EQ(mgpuMemGetUsage(0, MGPU_MEMORY_EXPORTABLE)->inUseBytes, 0u);
  if (simulator()) {
    EXPECT_EQ(simulator()->live(allDevices).virtualParts, 0u);
  }
}

} // namespace
