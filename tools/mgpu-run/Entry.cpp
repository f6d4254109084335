#include "Entry.h"

#include "Link.h"
#include "Transfers.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>
#include <mlir/Dialect/LLVMIR/LLVMTypes.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

#include <chrono>

using namespace mlir;
namespace files = llvm::sys::fs;

namespace mgpu::run {

template <typename... Parts>
[[noreturn]] static void refuse(const char *format, const Parts &...parts) {
  throw std::runtime_error(llvm::formatv(format, parts...));
}

static FunctionOpInterface findFunction(ModuleOp program,
                                        const std::string &name) {
  std::vector<std::string> others;
  for (auto function : program.getOps<FunctionOpInterface>()) {
    if (function.isExternal())
      continue;
    if (function.getName() == name)
      return function;
    others.push_back("@" + function.getName().str());
  }
  refuse("the program has no entry function @{0}{1}", name,
         others.empty()
             ? ", nor any other function"
             : "; choose one of " + llvm::join(others, ", ") + " with --entry");
}

/// As in `2 results (f32, i1)`.
static std::string list(ArrayRef<Type> types, const char *noun) {
  if (types.empty())
    return llvm::formatv("no {0}s", noun);
  return llvm::formatv("{0} {1}{2} ({3})", types.size(), noun,
                       types.size() == 1 ? "" : "s",
                       llvm::make_range(types.begin(), types.end()));
}

/// None unless the text is a number of that type.
static std::optional<Array> parseNumber(StringRef text, Type type) {
  Array array{type};
  llvm::APInt bits;
  if (auto real = dyn_cast<FloatType>(type)) {
    llvm::APFloat value(real.getFloatSemantics());
    if (errorToBool(
            value.convertFromString(text, llvm::APFloat::rmNearestTiesToEven)
                .takeError()))
      return std::nullopt;
    bits = value.bitcastToAPInt();
  } else if (int64_t value = text == "true";
             type.isIntOrIndex() &&
             ((type.isInteger(1) && (value || text == "false")) ||
              !text.getAsInteger(10, value))) {
    const unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    if (!(llvm::isIntN(width, value) && !type.isUnsignedInteger()) &&
        !(value >= 0 && llvm::isUIntN(width, value) && !type.isSignedInteger()))
      refuse("{0} does not fit in {1}", text, type);
    bits = llvm::APInt(64, value).zextOrTrunc(width);
  } else {
    return std::nullopt;
  }
  array.bytes.resize(array.elementBytes());
  llvm::StoreIntToMemory(bits, reinterpret_cast<uint8_t *>(array.bytes.data()),
                         array.bytes.size());
  return array;
}

Entry::Entry(ModuleOp program, const Options &options) : options(options) {
  FunctionOpInterface function = findFunction(program, options.entry);
  llvm::append_range(parameters, function.getArgumentTypes());
  llvm::append_range(results, function.getResultTypes());
  llvm::erase_if(results, llvm::IsaPred<LLVM::LLVMVoidType>);
  if (!statusType().empty())
    return;
  if (!options.output.empty())
    refuse(
        "the entry function @{0} of an executable must take no arguments, and "
        "return an integer or nothing; -c writes an object file of any "
        "function",
        options.entry);
  for (Type type : llvm::concat<Type>(parameters, results))
    if (!canPass(type))
      refuse("the entry function @{0} takes or returns {1}, but mgpu-run "
             "passes only "
             "numbers, and dense tensors and strided memrefs of those, of rank "
             "0 to 8",
             options.entry, type);
  if (options.inputs.size() != parameters.size())
    refuse("@{0} takes {1}, but there {2} {3} --input", options.entry,
           list(parameters, "argument"),
           options.inputs.size() == 1 ? "is" : "are", options.inputs.size());
  for (auto [index, type, input] :
       llvm::enumerate(parameters, options.inputs)) {
    std::optional<Array> number = parseNumber(input, type);
    arguments.push_back(number
                            ? *number
                            : readNpy(input, type,
                                      llvm::formatv("argument {0} of @{1}",
                                                    index + 1, options.entry)));
  }
  checkOutputs();
}

std::string Entry::statusType() const {
  if (!parameters.empty() || results.size() > 1 || !options.inputs.empty() ||
      !options.results.empty() || options.repeats != 0)
    return "";
  if (results.empty())
    return "void";
  if (!results[0].isIntOrIndex())
    return "";
  return results[0].isIndex() || results[0].isInteger(64) ? "i64" : "i32";
}

bool Entry::takesMemRefs() const {
  return llvm::any_of(parameters, llvm::IsaPred<MemRefType>);
}

void Entry::checkOutputs() const {
  SmallVector<Type> types = results;
  llvm::copy_if(parameters, std::back_inserter(types),
                llvm::IsaPred<MemRefType>);
  const size_t count = options.results.size();
  if (count != 0 && count != results.size() && count != types.size())
    refuse("@{0} has {1}{2}, but there {3} {4} --output", options.entry,
           list(results, "result"),
           takesMemRefs() ? ", which its " +
                                list(ArrayRef(types).drop_front(results.size()),
                                     "memref argument") +
                                " may follow"
                          : "",
           count == 1 ? "is" : "are", count);
  for (auto [path, type] : llvm::zip(options.results, types)) {
    requireNumPyType(type, "the value for '" + path + "'");
    if (files::equivalent(path, options.file) ||
        llvm::count(options.results, path) != 1)
      refuse("--output '{0}' would overwrite the program, or another result",
             path);
    StringRef folder = llvm::sys::path::parent_path(path);
    std::error_code problem =
        files::is_directory(path)
            ? std::make_error_code(std::errc::is_a_directory)
            : files::access(files::exists(path) ? path
                            : folder.empty()    ? "."
                                                : folder.str(),
                            files::AccessMode::Write);
    if (problem)
      refuse("cannot write '{0}': {1}", path, problem.message());
  }
}

static void save(const Array &value, const std::string &path) {
  auto write = [&](llvm::raw_ostream &stream) {
    auto &file = static_cast<llvm::raw_fd_ostream &>(stream);
    writeNpy(value, file);
    file.flush();
    std::error_code problem = file.error();
    file.clear_error();
    return llvm::errorCodeToError(problem);
  };
  llvm::SmallString<128> target(path);
  std::error_code problem;
  // A pipe or a device cannot be replaced, and a link must not be.
  if (files::exists(path) &&
      (!files::is_regular_file(path) || files::real_path(path, target))) {
    llvm::raw_fd_ostream file(path, problem);
    problem = problem ? problem : errorToErrorCode(write(file));
  } else {
    problem = errorToErrorCode(llvm::writeToOutput(target, write));
  }
  if (problem)
    refuse("cannot write '{0}': {1}", path, problem.message());
}

void Entry::report(ArrayRef<Array> values) const {
  for (auto [value, path] : llvm::zip(values, options.results))
    save(value, path);
  if (options.results.empty())
    for (const Array &value :
         results.empty() ? values : values.take_front(results.size()))
      print(value, llvm::outs());
  llvm::outs().flush();
}

int Entry::run(const Jit &jit) const {
  if (!statusType().empty()) {
    Words status = jit.call({});
    return status.empty() ? 0 : int(status[0]);
  }
  Words given;
  for (auto [argument, type] : llvm::zip(arguments, parameters))
    llvm::append_range(given, upload(argument, type));
  Words returned = jit.call(given);
  std::vector<Array> values;
  for (auto [type, words] : split(results, returned))
    values.push_back(download(type, words));
  for (auto [type, words] : split(parameters, given))
    if (isa<MemRefType>(type))
      values.push_back(download(type, words));
  // Nothing says who owns a memref that is returned.
  auto freeResults = [&](const Words &all) {
    for (auto [type, words] : split(results, all))
      if (isa<TensorType>(type))
        release(words);
  };
  freeResults(returned);
  std::vector<std::chrono::duration<double, std::micro>> times(options.repeats);
  for (auto &time : times) {
    auto start = std::chrono::steady_clock::now();
    returned = jit.call(given);
    time = std::chrono::steady_clock::now() - start;
    freeResults(returned);
  }
  for (auto [type, words] : split(parameters, given))
    if (isa<ShapedType>(type))
      release(words);
  report(values);
  if (times.empty())
    return 0;
  std::ranges::sort(times);
  (llvm::is_contained(options.results, "-") ? llvm::errs() : llvm::outs())
      << llvm::formatv("{0:F1} us, the median of {1} calls\n",
                       times[times.size() / 2].count(), times.size());
  return 0;
}

} // namespace mgpu::run
