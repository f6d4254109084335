#include "Stress/Calls.h"

#include <cstdarg>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <map>
#include <span>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace mgpu::test {

/// Never destroyed, since a callback's thread outlives main.
static auto &callsByName = *new std::map<std::string_view, std::atomic_ullong>;
static thread_local int reports = 0;
static thread_local int32_t *firstError = nullptr;

void fail(const char *format, ...) {
  std::fflush(stdout);
  flockfile(stderr);
  std::fprintf(stderr, "FAILED in %s: ",
               activity && activity->step ? activity->step.load() : "no step");
  va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  std::fputc('\n', stderr);
  _exit(1);
}

void require(bool holds, const char *what) {
  if (!holds)
    fail("it does not hold that %s", what);
}

void startCounting() {
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "mgpuMemAlloc"), &library);
  int file = open(library.dli_fname, O_RDONLY);
  auto *bytes = static_cast<const char *>(
      mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0));
  require(bytes != MAP_FAILED, "the library can be read");
  close(file);
  const auto &header = *reinterpret_cast<const Elf64_Ehdr *>(bytes);
  std::span sections(
      reinterpret_cast<const Elf64_Shdr *>(bytes + header.e_shoff),
      header.e_shnum);
  for (const Elf64_Shdr &table : sections) {
    if (table.sh_type != SHT_DYNSYM)
      continue;
    for (const Elf64_Sym &symbol :
         std::span(reinterpret_cast<const Elf64_Sym *>(bytes + table.sh_offset),
                   table.sh_size / sizeof(Elf64_Sym)))
      if (symbol.st_shndx != SHN_UNDEF &&
          ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
        callsByName[bytes + sections[table.sh_link].sh_offset + symbol.st_name];
  }
  installHandler();
}

void installHandler() {
  CALL(mgpuSetErrorHandler)([](const MgpuError *, void *) { ++reports; },
                            nullptr);
}

std::vector<std::string> uncalledFunctions() {
  std::vector<std::string> names;
  for (const auto &[name, calls] : callsByName)
    if (calls == 0)
      names.emplace_back(name);
  return names;
}

uint64_t callCount() {
  uint64_t total = 0;
  for (const auto &[name, calls] : callsByName)
    total += name == "mgpuTakeLastError" ? 0 : calls.load();
  return total;
}

int32_t errorOf(const std::function<void()> &action) {
  int32_t code = 0;
  int32_t *outer = std::exchange(firstError, &code);
  action();
  firstError = outer;
  return code;
}

static void requireCode(int32_t found, int32_t expected) {
  if (found != expected)
    fail("the error's code is %d, not %d", found, expected);
}

void requireError(MgpuErrorCode code, const std::function<void()> &action) {
  int32_t found = errorOf(action);
  if (!waitForMemory || found != MGPU_ERROR_OUT_OF_MEMORY)
    requireCode(found, code);
}

bool findsMemory(const std::function<void()> &action) {
  if (!waitForMemory) {
    action();
    return true;
  }
  int32_t found = errorOf(action);
  if (found != 0)
    requireCode(found, MGPU_ERROR_OUT_OF_MEMORY);
  return found == 0;
}

static void countCall(const char *name) {
  callsByName.at(name).fetch_add(1, std::memory_order_relaxed);
}

void beginCall(const char *name) {
  countCall(name);
  if (activity)
    activity->call.store(name, std::memory_order_relaxed);
}

bool endCall(const char *name, int tries) {
  if (activity)
    activity->call.store(nullptr, std::memory_order_relaxed);
  countCall("mgpuTakeLastError");
  const MgpuError *error = mgpuTakeLastError();
  require(std::exchange(reports, 0) == (error ? 1 : 0),
          "the handler hears of each error once");
  if (!error)
    return true;
  require(std::string_view(error->entryPoint) == name,
          "an error names its call");
  bool isShort = error->code == MGPU_ERROR_OUT_OF_MEMORY;
  shortages += isShort;
  if (firstError && error->code != MGPU_ERROR_KERNEL_FAULT &&
      error->code != MGPU_ERROR_DRIVER) {
    *firstError = *firstError ? *firstError : error->code;
    return true;
  }
  if (!isShort || !waitForMemory)
    fail("%s: %s", name, error->message);
  waitForMemory(tries);
  return false;
}

} // namespace mgpu::test
