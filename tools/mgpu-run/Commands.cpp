#include "Commands.h"

#include "Transforms/Passes.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace mgpu::run {

using compiler::Compilation;
using compiler::libraryOf;
using compiler::Product;
using compiler::runtimeLibraries;
using llvm::StringRef;

/// As a shell reads it back.
static std::string quote(const std::vector<std::string> &words) {
  std::string line;
  for (StringRef word : words) {
    auto isPlain = [](char c) {
      return llvm::isAlnum(c) || StringRef("-_=+/.,").contains(c);
    };
    line += line.empty() ? "" : " ";
    line += !word.empty() && llvm::all_of(word, isPlain)
                ? word.str()
                : "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
  }
  return line;
}

/// Unless the entry function is a `main` as C has it, one is linked in.
static std::string linkLine(const Options &options, const std::string &object,
                            const std::string &resultType) {
  std::string link = quote(linkCommand(object, options.linkage()));
  bool isMain = options.entry == "main", isVoid = resultType == "void";
  if (isMain && !isVoid)
    return link;
  std::string start = "int entry(void) __asm__(\"" +
                      (isMain ? "__real_main" : options.entry) +
                      "\"); int __wrap_main(void) { return entry()" +
                      (isVoid ? ", 0; }" : "; }");
  return quote({"echo", start}) + " |\n  " + link + " -Wl,--wrap=main -x c -";
}

static void printPipeline(const Options &options,
                          const Compilation &compilation,
                          const std::string &resultType) {
  const std::string passes = compilation.pipeline(),
                    &toolkit = compilation.toolkit;
  // First, so that a missing one does not leave half a command.
  std::vector<std::string> libraries =
      runtimeLibraries(options.sharedLibs, /*isForJit=*/true);
  std::vector<std::string> opt = {"mlir-opt-22", options.file,
                                  "--pass-pipeline=builtin.module(" + passes +
                                      ")"};
  if (StringRef(passes).contains("mgpu-"))
    opt.insert(opt.begin() + 1,
               "--load-pass-plugin=" +
                   std::filesystem::path(libraryOf(transforms::registerPasses))
                       .replace_filename("libmgpu-passes.so")
                       .string());
  llvm::errs() << (toolkit.empty() ? "" : "CUDA_ROOT=" + toolkit + " ")
               << quote(opt);
  // mlir-runner passes no arguments.
  if (resultType.empty() && options.product != Product::Object) {
    llvm::errs() << "\n";
    return;
  }
  llvm::errs() << " |\n  ";
  if (!options.output.empty()) {
    std::string object =
        options.output + (options.product == Product::Object ? "" : ".o");
    llvm::errs() << "mlir-translate-22 --mlir-to-llvmir | opt-22 -O3 | "
                 << quote({"llc-22", "--relocation-model=pic", "--filetype=obj",
                           "-o", object})
                 << "\n";
    if (options.product != Product::Object)
      llvm::errs() << linkLine(options, object, resultType) << "\n";
    return;
  }
  std::string backend =
      std::string("MGPU_BACKEND=") + nameOf(compilation.targets[0].backend);
  std::vector<std::string> run = {
      backend, "mlir-runner-22", "-O3",
      "-e",    options.entry,    "--entry-point-result=" + resultType};
  if (options.isChecked)
    run.insert(run.begin(), "MGPU_CHECK=1");
  if (!options.sync.empty())
    run.insert(run.begin(), "MGPU_SYNC=" + options.sync);
  for (const std::string &library : libraries)
    run.push_back("--shared-libs=" + library);
  llvm::errs() << quote(run) << "\n";
}

void printCommands(const Options &options, const Compilation &compilation,
                   const std::string &resultType) {
  printPipeline(options, compilation, resultType);
  // As comments, so that a shell can still run all that is printed.
  for (StringRef remark : compilation.remarks)
    llvm::errs() << "# " << llvm::join(llvm::split(remark, '\n'), "\n# ")
                 << "\n";
}

} // namespace mgpu::run
