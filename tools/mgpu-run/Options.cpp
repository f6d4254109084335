#include "Options.h"

#include <CLI/CLI.hpp>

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
  app.add_flag("-c", options.objectOnly,
               "Write an object file with the program's functions, and no more")
      ->needs("-o")
      ->excludes("--entry", "--sync", "--shared-libs");
  app.add_option("--chip", options.chip,
                 "Compile for this, such as sm_90, gfx90a or cpu, and not for "
                 "the device at hand")
      ->type_name("NAME")
      ->check(isNotEmpty)
      ->needs("-o")
      ->excludes("--backend");
  app.add_flag("--verbose", options.verbose,
               "Print the equivalent commands of MLIR's own tools, and what "
               "ends each batch");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    std::exit(app.exit(error) ? 1 : 0);
  }
  return options;
}

} // namespace mgpu::run
