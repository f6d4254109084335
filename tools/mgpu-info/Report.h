// The report is one JSON value, whose keys docs/mgpu-info.md lists. The text is
// made from it, so the two cannot disagree.

#ifndef MGPU_TOOLS_INFO_REPORT_H
#define MGPU_TOOLS_INFO_REPORT_H

#include <nlohmann/json.hpp>

namespace mgpu::info {

using Json = nlohmann::ordered_json;

/// A failure becomes part of the report, and hides nothing else.
Json survey();

void printText(const Json &report);

} // namespace mgpu::info

#endif
