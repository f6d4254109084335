#include "Report.h"

#include "Support/Text.h"

#include <iomanip>
#include <iostream>
#include <map>

namespace mgpu::info {
namespace {

std::string show(const Json &value) {
  return value.is_null()     ? "unknown"
         : value.is_string() ? value.get<std::string>()
                             : value.dump();
}

std::string showBytes(const Json &value) {
  return value.is_null() ? show(value) : formatBytes(value.get<uint64_t>());
}

/// "0-15,32".
std::string showRanges(const Json &numbers) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() &&
           numbers[last + 1] == numbers[last].get<int>() + 1)
      ++last;
    ranges.push_back(show(numbers[first]) +
                     (last > first ? "-" + show(numbers[last]) : ""));
  }
  return numbers.is_null() ? show(numbers) : join(ranges, ",");
}

std::string showPcie(const Json &generation, const Json &width) {
  return concat("generation ", show(generation), ", width ", show(width));
}

std::string showLinks(const Json &links) {
  std::map<std::string, int> counts;
  for (const Json &link : links)
    ++counts[show(link.at("kind")) + " at " + show(link.at("pciBusId"))];
  std::vector<std::string> ends;
  ends.reserve(counts.size());
  for (const auto &[end, count] : counts)
    ends.push_back(concat(count, " to ", end));
  return links.is_null() ? show(links)
         : ends.empty()  ? "none active"
                         : join(ends);
}

void printRow(const std::string &label, const auto &...parts) {
  std::cout << "  " << std::left << std::setw(23) << label << ' '
            << concat(parts...) << '\n';
}

void printErrors(const Json &part, const std::string &label = "error") {
  for (const Json &error : part.at("errors"))
    printRow(label, show(error));
}

void printProperties(const Json &device) {
  printRow("architecture", show(device.at("architecture")));
  printRow("multiprocessors", show(device.at("multiprocessors")));
  printRow("shared memory", showBytes(device.at("sharedBytes")), " per block");
  printRow("memory", showBytes(device.at("freeBytes")), " free of ",
           showBytes(device.at("totalBytes")));
  printRow("allocation granularity",
           showBytes(device.at("allocationGranularity")));
}

void printDevice(const Json &device) {
  printErrors(device);
  if (!device.at("uuid").is_null())
    printRow("UUID", show(device.at("uuid")));
  printProperties(device);
  bool onBus = !device.at("pciBusId").is_null();
  if (onBus) {
    const Json &pcie = device.at("pcie");
    printRow("PCI bus id", show(device.at("pciBusId")));
    printRow("PCIe now", showPcie(pcie.at("generation"), pcie.at("width")));
    printRow("PCIe at most",
             showPcie(pcie.at("maxGeneration"), pcie.at("maxWidth")));
    printRow("NUMA nodes", showRanges(device.at("numaNodes")));
    printRow("CPU affinity", showRanges(device.at("cpus")));
    printRow("NVLinks", showLinks(device.at("links")));
  }
  // Peers that are alike share a row.
  Json groups = Json::object();
  for (const Json &peer : device.at("peers")) {
    const Json &access = peer.at("access");
    std::string how = access.is_null()     ? "access unknown"
                      : access.get<bool>() ? "access"
                                           : "no access";
    if (onBus)
      how += ", PCIe ancestor: " + show(peer.at("pcieAncestor"));
    groups[how].push_back(peer.at("ordinal"));
  }
  for (const auto &[how, peers] : groups.items())
    printRow((peers.size() > 1 ? "peers " : "peer ") + showRanges(peers), how);
}

void printBackend(const Json &backend) {
  std::string name = show(backend.at("name"));
  const Json &devices = backend.at("devices");
  std::cout << '\n'
            << name << ": " << devices.size()
            << (devices.size() == 1 ? " device\n" : " devices\n");
  printErrors(backend);
  if (const Json &version = backend.at("driverVersion"); !version.is_null())
    printRow("driver version", version.get<int>() / 1000, '.',
             version.get<int>() % 1000 / 10);
  if (const Json &release = backend.at("driverRelease"); !release.is_null())
    printRow("driver release", show(release));
  for (const Json &library : backend.at("libraries")) {
    if (!library.at("path").is_null())
      printRow(show(library.at("file")), show(library.at("path")));
    printErrors(library, show(library.at("file")));
  }
  for (const Json &device : devices) {
    std::cout << '\n'
              << name << " device " << device.at("ordinal") << ": "
              << show(device.at("name")) << '\n';
    printDevice(device);
  }
  if (devices.size() > 1 && !backend.at("minimum").is_null()) {
    std::cout << '\n' << name << ", minimum over all devices\n";
    printProperties(backend.at("minimum"));
  }
}

} // namespace

void printText(const Json &report) {
  const Json &selected = report.at("selected");
  std::cout << "mgpu " << show(report.at("version")) << '\n';
  printRow("selected", selected.is_null()
                           ? "nothing"
                           : show(selected.at("backend")) + " device " +
                                 show(selected.at("device")));
  printErrors(report);
  for (const Json &backend : report.at("backends"))
    printBackend(backend);
}

} // namespace mgpu::info
