#include "Compiler/Link.h"

#include "Backend/MpiLibrary.h"
#include "Compiler/Tools.h"
#include "Support/LlvmErrors.h"
#include "mgpu/Device.h"

#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Program.h>
#include <mlir/InitAllPasses.h>

#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <set>

namespace fs = std::filesystem;

namespace mgpu::compiler {

std::string libraryOf(void (*function)()) {
  Dl_info library{};
  dladdr(reinterpret_cast<void *>(function), &library);
  return fs::canonical(library.dli_fname);
}

/// Gives the library's path, since neither the JIT nor cc would search for it.
/// The JIT would also go on without one that does not load.
static std::string loadLibrary(const std::string &name) {
  std::string file = fs::exists(name) ? fs::absolute(name).string() : name;
  void *handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  link_map *library = nullptr;
  if (!handle ||
      dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&library)) != 0)
    throw std::runtime_error("cannot load the library '" + name +
                             "': " + dlerror());
  return fs::absolute(library->l_name);
}

std::vector<std::string> runtimeLibraries(llvm::ArrayRef<std::string> users,
                                          bool isForJit) {
  const fs::path mgpu = libraryOf(mgpuDeviceSynchronize),
                 mlir = libraryOf(mlir::registerAllPasses);
  std::vector<std::string> paths = {mgpu};
  // With libMLIR's version, since only a development package has plain names.
  std::string suffix = mlir.filename();
  suffix.erase(0, suffix.find(".so"));
  for (std::string name :
       {"runner_utils", "c_runner_utils", "float16_utils", "async_runtime"}) {
    // Unlike MLIR's own, mgpu's copy needs no LLVM.
    const fs::path copy = mgpu.parent_path() / ("libmgpu_" + name + ".so"),
                   own = mlir.parent_path() / ("libmlir_" + name + suffix);
    paths.push_back(fs::exists(copy) && !(isForJit && fs::exists(own)) ? copy
                                                                       : own);
    if (!fs::exists(paths.back()))
      throw std::runtime_error(paths.back() +
                               " is missing (Debian: libmlir-22)");
  }
  for (const std::string &name : users)
    paths.push_back(loadLibrary(name));
  return paths;
}

bool calls(llvm::StringRef object, llvm::StringRef function) {
  const auto file =
      take(llvm::object::ObjectFile::createObjectFile({object, "program"}));
  return llvm::any_of(file->symbols(), [&](llvm::object::SymbolRef symbol) {
    return take(symbol.getName()) == function;
  });
}

std::vector<std::string> withMpi(std::vector<std::string> users,
                                 llvm::StringRef object) {
  const auto file =
      take(llvm::object::ObjectFile::createObjectFile({object, "program"}));
  for (llvm::object::SymbolRef symbol : file->symbols()) {
    const std::string name = take(symbol.getName()).str();
    if (!name.starts_with("MPI_") ||
        !(take(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined))
      continue;
    llvm::for_each(users, loadLibrary);
    if (!dlsym(RTLD_DEFAULT, name.c_str()))
      users.push_back(backend::libraries::loadMpi());
    break;
  }
  return users;
}

std::vector<std::string> linkCommand(const std::string &objectPath,
                                     const Linkage &linkage) {
  std::vector<std::string> command = {
      "cc", objectPath, "-o", linkage.output, "-Wl,--as-needed", "-lm",
      // Otherwise the linker reads all that those libraries need in turn.
      "-Wl,--allow-shlib-undefined",
      // Libraries beside the output come first, so that it can travel with
      // them.
      "-Wl,-rpath=$ORIGIN"};
  if (linkage.isLibrary)
    command.insert(command.end(),
                   {"-shared", "-Wl,-Bsymbolic-functions", "-Xlinker",
                    "-soname=" + fs::path(linkage.output).filename().string()});
  // One library may need another that comes before it.
  command.emplace_back("-Wl,--start-group");
  std::set<std::string> folders;
  for (const fs::path library :
       runtimeLibraries(linkage.libraries, /*isForJit=*/false)) {
    if (std::string folder = library.parent_path();
        folders.insert(folder).second)
      command.insert(command.end(),
                     {"-L" + folder, "-Xlinker", "-rpath=" + folder});
    // Given a path, the linker records it for a library that has no soname.
    const std::string name = library.filename();
    const bool isAmbiguous =
        llvm::count_if(folders, [&](const fs::path &folder) {
          return fs::exists(folder / name);
        }) > 1;
    command.push_back(isAmbiguous ? library.string() : "-l:" + name);
  }
  command.emplace_back("-Wl,--end-group");
  return command;
}

void link(llvm::StringRef object, Linkage linkage) {
  linkage.libraries = withMpi(linkage.libraries, object);
  llvm::ErrorOr<std::string> linker = llvm::sys::findProgramByName("cc");
  if (!linker)
    throw std::runtime_error("-o needs a C compiler called cc, to link with");
  TemporaryFile file("o", object);
  std::vector<std::string> command = linkCommand(file.path(), linkage);
  command[0] = *linker;
  if (std::optional<std::string> problem = runTool(command))
    throw std::runtime_error("cannot link '" + linkage.output + "':\n" +
                             *problem);
}

} // namespace mgpu::compiler
