// An export is a file in memory, sealed so that no process can cut it short.

#include "Backend/Cpu/Device.h"
#include "Support/Undo.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>

namespace mgpu::backend::cpu {
namespace {

constexpr int exportSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

int checked(int result, const char *call) {
  if (result < 0)
    fail(Failure::Driver, call,
         " failed: ", std::generic_category().message(errno));
  return result;
}

int duplicate(int file) {
  return checked(fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "fcntl");
}

class CpuSharing final : public Sharing {
public:
  explicit CpuSharing(Context &context) : context(context) {}

  Address allocate(size_t bytes) override {
    int file = checked(memfd_create("mgpu", MFD_CLOEXEC | MFD_ALLOW_SEALING),
                       "memfd_create");
    Undo closing([&] { close(file); });
    checked(ftruncate(file, bytes), "ftruncate");
    checked(fcntl(file, F_ADD_SEALS, exportSeals), "fcntl");
    return map(file, bytes);
  }

  Address import(int descriptor, size_t bytes) override {
    struct stat status{};
    if (fcntl(descriptor, F_GET_SEALS) != exportSeals ||
        fstat(descriptor, &status) != 0)
      refuse("it is not an export from a CPU device");
    if (size_t(status.st_size) != bytes)
      refuse("the export has another size (", formatBytes(status.st_size), ")");
    int file = duplicate(descriptor);
    Undo closing([&] { close(file); });
    return map(file, bytes);
  }

  int exportDescriptor(Address address) override {
    Lock lock(mutex);
    return duplicate(files.at(address));
  }

  void free(Address address) override {
    Lock lock(mutex);
    close(files.extract(address).mapped());
    context.host.unmap(address);
  }

private:
  Address map(int file, size_t bytes) {
    Lock lock(mutex);
    Address address =
        context.host.map(bytes, MemoryKind::Device, context.ordinal, file);
    files[address] = file;
    return address;
  }

  Context &context;
  Mutex mutex;
  std::map<Address, int> files ABSL_GUARDED_BY(mutex);
};

} // namespace

std::unique_ptr<Sharing> makeSharing(Context &context) {
  return std::make_unique<CpuSharing>(context);
}

} // namespace mgpu::backend::cpu
