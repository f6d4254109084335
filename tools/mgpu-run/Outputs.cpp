#include "Outputs.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>

#include <filesystem>
#include <set>

namespace mgpu::run {

/// A pipe or a device, which a new file must not replace.
static bool isSpecial(const std::string &path) {
  return llvm::sys::fs::exists(path) && !llvm::sys::fs::is_regular_file(path);
}

static void requireWritten(const std::string &path, std::error_code problem) {
  if (problem)
    throw std::runtime_error("cannot write '" + path +
                             "': " + problem.message());
}

/// Behind any links.
static std::filesystem::path placeOf(const std::string &path) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
}

void checkWritable(llvm::ArrayRef<std::string> paths,
                   const std::string &program) {
  std::set<std::filesystem::path> taken;
  for (const std::string &path : paths) {
    if (llvm::sys::fs::is_directory(path))
      requireWritten(path, std::make_error_code(std::errc::is_a_directory));
    if (isSpecial(path))
      continue;
    if (llvm::sys::fs::equivalent(path, program) ||
        !taken.insert(placeOf(path)).second)
      throw std::runtime_error(
          "--output '" + path +
          "' would overwrite the program, or another result");
    requireWritten(path,
                   llvm::sys::fs::access(placeOf(path).parent_path().string(),
                                         llvm::sys::fs::AccessMode::Write));
  }
}

void save(llvm::ArrayRef<Array> values, llvm::ArrayRef<std::string> paths) {
  std::vector<std::pair<std::string, llvm::sys::fs::TempFile>> drafts;
  llvm::scope_exit discard([&] {
    for (auto &[path, draft] : drafts)
      consumeError(draft.discard());
  });
  for (auto [value, path] : llvm::zip(values, paths)) {
    std::error_code problem;
    std::optional<llvm::raw_fd_ostream> file;
    if (isSpecial(path)) {
      file.emplace(path, problem);
      requireWritten(path, problem);
    } else {
      auto draft =
          llvm::sys::fs::TempFile::create(placeOf(path).string() + ".%%%%%%");
      requireWritten(path, errorToErrorCode(draft.takeError()));
      file.emplace(drafts.emplace_back(path, std::move(*draft)).second.FD,
                   /*shouldClose=*/false);
    }
    writeNpy(value, *file);
    file->flush();
    problem = file->error();
    file->clear_error();
    requireWritten(path, problem);
  }
  while (!drafts.empty()) {
    auto [path, draft] = std::move(drafts.back());
    drafts.pop_back();
    requireWritten(path, errorToErrorCode(draft.keep(placeOf(path).string())));
  }
}

} // namespace mgpu::run
