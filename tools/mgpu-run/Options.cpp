#include "Options.h"

#include <CLI/CLI.hpp>
#include <llvm/Config/llvm-config.h>

#include <unistd.h>

namespace mgpu::run {

Options parseOptions(int argc, char **argv) {
  Options options;
  CLI::App app("Lowers a program in the gpu, linalg or TOSA dialect for the "
               "device that it finds, and "
               "runs it.\nThe exit status is 1 after an error, or the integer "
               "that a function "
               "with no arguments returns.",
               "mgpu-run");
  auto isNotEmpty = [](const std::string &value) {
    return value.empty() ? "the value is empty" : "";
  };
  app.add_option("FILE", options.file,
                 "The program; - or none for standard input")
      ->type_name("")
      ->required(isatty(STDIN_FILENO));
  app.add_option("--backend", options.backend, "In place of MGPU_BACKEND")
      ->type_name("")
      ->check(CLI::IsMember({"auto", "cuda", "hip", "cpu"}));
  app.add_option("--sync", options.sync, "In place of MGPU_SYNC")
      ->type_name("")
      ->check(CLI::IsMember({"strict", "deferred"}));
  app.add_option("--batch", options.batch,
                 "Whether to drop the waits that the host cannot notice; with "
                 "async, in a scope a function's last one too")
      ->type_name("")
      ->capture_default_str()
      ->check(CLI::IsMember({"on", "off", "async"}));
  app.add_option("--entry", options.entry, "The function to run")
      ->type_name("NAME")
      ->capture_default_str();
  app.add_option("--input", options.inputs,
                 "The next argument: a .npy file, or a number for a scalar")
      ->type_name("FILE")
      ->allow_extra_args(false)
      ->check(isNotEmpty);
  app.add_option(
         "--output", options.results,
         "A .npy file for the next result; without any, they are printed")
      ->type_name("FILE")
      ->allow_extra_args(false)
      ->check(isNotEmpty);
  app.add_option(
         "--repeat", options.repeats,
         "Call the function this many times more, and print the median time")
      ->type_name("N")
      ->check(CLI::Range(1, 100'000'000));
  app.add_flag("--tf32", options.mayUseTf32,
               "Let tensor cores round the f32 sources of large products");
  app.add_flag(
      "-g", options.hasLines,
      "Give kernels their source lines, for messages, debuggers and profilers");
  app.add_option("--pipeline", options.pipeline,
                 "Passes to run first: mlir-opt's flags, or a textual pipeline")
      ->type_name("PASSES");
  app.add_option("--shared-libs", options.sharedLibs,
                 "A further library that the program calls; may be repeated")
      ->type_name("LIBRARY")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->check(isNotEmpty);
  app.add_option("-o", options.output, "Link an executable, and do not run it")
      ->type_name("FILE")
      ->check(isNotEmpty)
      ->excludes("--input", "--output", "--repeat");
  bool isObject = false, isLibrary = false;
  app.add_flag("-c", isObject,
               "Write an object file with the program's functions, and no more")
      ->needs("-o")
      ->excludes("--entry", "--sync", "--shared-libs");
  app.add_flag("--shared", isLibrary,
               "Link a library of the public functions, and write a C header "
               "beside it")
      ->needs("-o")
      ->excludes("-c", "--entry", "--sync");
  app.add_option(
         "--chip", options.chips,
         "Compile for these, such as sm_80,sm_90,gfx942,cpu, and not for "
         "the device at hand")
      ->type_name("NAMES")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->check(isNotEmpty)
      ->needs("-o")
      ->excludes("--backend");
  app.add_flag("--verbose", options.verbose,
               "Print the equivalent commands of MLIR's own tools, and what "
               "ends each batch");
  app.set_version_flag("--version", "mgpu-run " MGPU_VERSION
                                    " (LLVM " LLVM_VERSION_STRING ")");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    std::exit(app.exit(error) ? 1 : 0);
  }
  using enum compiler::Product;
  options.product = isObject                 ? Object
                    : isLibrary              ? Library
                    : options.output.empty() ? Jit
                                             : Executable;
  return options;
}

} // namespace mgpu::run
