#include "Report.h"

#include "Backend/Libraries.h"
#include "Backend/Topology.h"
#include "Runtime/Core/Devices.h"
#include "Support/Folders.h"

namespace mgpu::info {
namespace {

using namespace backend;

struct BackendRow {
  const char *name;
  std::unique_ptr<Platform> (*open)();
  std::vector<SharedLibrary::Name> libraries;
  /// If it has one, it comes from the last of the libraries.
  std::unique_ptr<Topology> (*openTopology)() = nullptr;
};

/// Runs `action`, and adds its failure to `errors`.
void noting(Json &errors, auto action) {
  try {
    action();
  } catch (const std::exception &error) {
    errors.push_back(error.what());
  }
}

template <typename Value>
Json orNull(const std::optional<Value> &value) {
  return value ? Json(*value) : Json();
}

/// DeviceInfo leaves empty what a device does not have.
template <typename Value>
Json orNull(const Value &value) {
  return value != Value() ? Json(value) : Json();
}

Json surveyLibrary(const SharedLibrary::Name &name) {
  Json path, errors = Json::array();
  noting(errors, [&] { path = SharedLibrary(name).path(); });
  return {{"file", std::filesystem::path(name.file).filename().string()},
          {"path", path},
          {"errors", errors}};
}

Json surveyLinks(const Placement &placement) {
  if (!placement.links)
    return nullptr;
  Json links = Json::array();
  for (const auto &[kind, pciBusId] : *placement.links)
    links.push_back({{"kind", orNull(kind)}, {"pciBusId", orNull(pciBusId)}});
  return links;
}

/// `all` has an empty entry for a device that could not be inspected.
Json surveyDevice(Platform &platform, Topology *topology,
                  const std::vector<DeviceInfo> &all, int ordinal,
                  Json errors) {
  const DeviceInfo &info = all[ordinal];
  bool inspected = errors.empty();
  Json freeBytes, peers = Json::array();
  Placement placement;
  if (inspected)
    noting(errors,
           [&] { freeBytes = platform.open(ordinal)->memory().freeBytes(); });
  platform.restoreThread();
  if (inspected && topology)
    noting(errors, [&] { placement = topology->placementOf(info); });
  for (int peer = 0; peer < std::ssize(all); ++peer) {
    if (peer == ordinal)
      continue;
    Json access;
    noting(errors, [&] { access = platform.canAccessPeer(ordinal, peer); });
    auto ancestor =
        topology ? topology->ancestorOf(info, all[peer]) : std::nullopt;
    peers.push_back({{"ordinal", peer},
                     {"access", access},
                     {"pcieAncestor", orNull(ancestor)}});
  }
  return {
      {"ordinal", ordinal},
      {"name", orNull(info.name)},
      {"uuid", orNull(info.uuid)},
      {"architecture", orNull(info.architecture)},
      {"multiprocessors", orNull(info.multiprocessors)},
      {"sharedBytes", orNull(info.maxSharedBytes)},
      {"freeBytes", freeBytes},
      {"totalBytes", orNull(info.totalBytes)},
      {"allocationGranularity", inspected ? Json(info.granularity) : Json()},
      {"pciBusId", orNull(info.pciBusId)},
      {"pcie",
       {{"generation", orNull(placement.generation)},
        {"width", orNull(placement.width)},
        {"maxGeneration", orNull(placement.maxGeneration)},
        {"maxWidth", orNull(placement.maxWidth)}}},
      {"numaNodes", orNull(placement.numaNodes)},
      {"cpus", orNull(placement.cpus)},
      {"links", surveyLinks(placement)},
      {"peers", peers},
      {"errors", errors}};
}

/// Over the devices that gave each value.
Json surveyMinimum(const Json &devices, const std::vector<DeviceInfo> &all) {
  const DeviceInfo *oldest = nullptr;
  for (const DeviceInfo &info : all)
    if (!info.architecture.empty() &&
        (!oldest || info.computeCapability < oldest->computeCapability))
      oldest = &info;
  if (!oldest)
    return nullptr;
  Json minimum = {{"architecture", oldest->architecture}};
  for (const char *key : {"multiprocessors", "sharedBytes", "freeBytes",
                          "totalBytes", "allocationGranularity"}) {
    Json &least = minimum[key];
    for (const Json &device : devices)
      if (const Json &value = device.at(key);
          !value.is_null() && (least.is_null() || value < least))
        least = value;
  }
  return minimum;
}

Json surveyBackend(const BackendRow &row) {
  Json found = Json::array(), devices = Json::array(), errors = Json::array();
  for (const SharedLibrary::Name &name : row.libraries)
    found.push_back(surveyLibrary(name));
  std::unique_ptr<Topology> topology;
  if (row.openTopology && found.back()["errors"].empty())
    noting(found.back()["errors"], [&] { topology = row.openTopology(); });

  std::unique_ptr<Platform> platform;
  noting(errors, [&] { platform = row.open(); });
  std::vector<DeviceInfo> all(platform ? platform->deviceCount() : 0);
  std::vector<Json> failures(all.size(), Json::array());
  int driverVersion = 0;
  for (int i = 0; i < std::ssize(all); ++i)
    noting(failures[i], [&] {
      all[i] = platform->inspect(i);
      driverVersion = all[i].driverVersion;
    });
  for (int i = 0; i < std::ssize(all); ++i)
    devices.push_back(
        surveyDevice(*platform, topology.get(), all, i, failures[i]));
  return {
      {"name", row.name},
      {"driverVersion", orNull(driverVersion)},
      {"driverRelease", topology ? orNull(topology->driverRelease()) : Json()},
      {"libraries", found},
      {"devices", devices},
      {"minimum", surveyMinimum(devices, all)},
      {"errors", errors}};
}

/// Asks the runtime's own policy, so that the answer is what a program gets.
Json surveySelection() {
  // Like the runtime's, it never closes its back end.
  static Devices devices(Settings::get());
  int ordinal = devices.select(MGPU_THREAD_DEVICE).front();
  return {{"backend", devices.platform().inspect(ordinal).backend},
          {"device", ordinal}};
}

} // namespace

Json survey() {
  using namespace backend::libraries;
  std::string compiler = libraryFolder() / cpuCompiler.file;
  const BackendRow rows[] = {
      {"cuda",
       openCudaPlatform,
       {cudaDriver, cusparse, cusparseLt, cublasLt12, cublasLt13, cudnn, nccl,
        nvml},
       openCudaTopology},
      {"hip", openHipPlatform, {findHip()}},
      {"cpu",
       [] {
         return openCpuPlatform(Settings::get().cpuDevices, /*whyNoGpu=*/"",
                                /*checks=*/false);
       },
       {{cpuCompiler.product, compiler.c_str(), cpuCompiler.mend}, openBlas}}};

  Json selected, backends = Json::array(), errors = Json::array();
  for (const BackendRow &row : rows)
    backends.push_back(surveyBackend(row));
  if (!Settings::get().problem.empty())
    errors.push_back(Settings::get().problem);
  noting(errors, [&] { selected = surveySelection(); });
  return {{"version", MGPU_VERSION},
          {"selected", selected},
          {"backends", backends},
          {"errors", errors}};
}

} // namespace mgpu::info
