#include "Options.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace mgpu::run {

Options parseOptions(int argc, char **argv) {
  Options options;
  CLI::App app("Lowers a gpu-dialect program for the device that it finds, and "
               "runs it.\nThe exit status is the entry function's result, or 1 "
               "after an error.",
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
      ->check(isNotEmpty);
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
