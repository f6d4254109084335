#include "Report.h"

#include <CLI/CLI.hpp>
#include <iostream>

int main(int argc, char **argv) try {
  using namespace mgpu::info;
  CLI::App app("Prints the back ends, libraries and devices that mgpu finds, "
               "or why it does not.",
               "mgpu-info");
  bool json = false;
  app.add_flag("--json", json, "Print JSON in place of text");
  app.set_version_flag("--version", "mgpu-info " MGPU_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) ? 1 : 0;
  }

  Json report = survey();
  // Paths and settings may hold any bytes.
  if (json)
    std::cout << report.dump(/*indent=*/2, ' ', /*ensure_ascii=*/true,
                             Json::error_handler_t::replace)
              << '\n';
  else
    printText(report);
  if (!std::cout.flush())
    throw std::runtime_error("cannot write the report");
  return 0;
} catch (const std::exception &error) {
  std::cerr << "mgpu-info: " << error.what() << '\n';
  return 1;
}
