#include "Entry.h"

#include "Compiler/Passable.h"
#include "Outputs.h"
#include "Transfers.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>

#include <chrono>

using namespace mlir;
namespace files = llvm::sys::fs;

namespace mgpu::run {

template <typename... Parts>
[[noreturn]] static void refuse(const char *format, const Parts &...parts) {
  throw std::runtime_error(llvm::formatv(format, parts...));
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
    auto status =
        value.convertFromString(text, llvm::APFloat::rmNearestTiesToEven);
    if (errorToBool(status.takeError()))
      return std::nullopt;
    if (*status & llvm::APFloat::opOverflow)
      refuse("{0} does not fit in {1}", text, type);
    bits = value.bitcastToAPInt();
  } else if (type.isInteger(1) && (text == "true" || text == "false")) {
    bits = llvm::APInt(1, text == "true");
  } else if (type.isIntOrIndex() &&
             !text.drop_front(text.starts_with("-")).getAsInteger(10, bits)) {
    const unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    bits = bits.zext(std::max(bits.getBitWidth(), width) + 1);
    bits = text.starts_with("-") ? -bits : bits;
    if (!(bits.isSignedIntN(width) && !type.isUnsignedInteger()) &&
        !(bits.isIntN(width) && !type.isSignedInteger()))
      refuse("{0} does not fit in {1}", text, type);
    bits = bits.trunc(width);
  } else {
    return std::nullopt;
  }
  array.bytes.resize(array.elementBytes());
  llvm::StoreIntToMemory(bits, reinterpret_cast<uint8_t *>(array.bytes.data()),
                         array.bytes.size());
  return array;
}

Entry::Entry(FunctionType signature, const Options &options)
    : options(options), parameters(signature.getInputs()),
      results(signature.getResults()) {
  if (!statusType().empty())
    return;
  if (!options.output.empty())
    refuse(
        "the entry function @{0} of an executable must take no arguments, and "
        "return an integer or nothing; -c writes an object file of any "
        "function",
        options.entry);
  for (Type type : llvm::concat<Type>(parameters, results))
    if (!compiler::canPass(type))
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
    if (!number && !isa<ShapedType>(type) && !files::exists(input))
      refuse("argument {0} of @{1} is {2}, but '{3}' is neither such a number "
             "nor a file",
             index + 1, options.entry, type, input);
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
  for (auto [path, type] : llvm::zip(options.results, types))
    requireNumPyType(type, "the value for '" + path + "'");
  checkWritable(options.results, options.file);
}

void Entry::report(ArrayRef<Array> values) const {
  save(values, options.results);
  if (options.results.empty())
    for (const Array &value :
         results.empty() ? values : values.take_front(results.size()))
      print(value, llvm::outs());
  llvm::outs().flush();
}

static Words call(const Jit &jit, const Words &arguments) {
  const Jit::Function &function = jit.functions.front();
  Words results(function.resultWords);
  function.call(arguments.data(), results.data());
  return results;
}

int Entry::run(const Jit &jit, bool hasHostTensors) const {
  if (!statusType().empty()) {
    Words status = call(jit, {});
    return status.empty() ? 0 : int(status[0]);
  }
  Words given;
  for (auto [argument, type] : llvm::zip(arguments, parameters))
    llvm::append_range(
        given, upload(argument, type, hasHostTensors || isa<MemRefType>(type)));
  Words returned = call(jit, given);
  std::vector<Array> values;
  for (auto [type, words] : split(results, returned))
    values.push_back(download(type, words));
  for (auto [type, words] : split(parameters, given))
    if (isa<MemRefType>(type) &&
        (results.empty() || options.results.size() > results.size()))
      values.push_back(download(type, words));
  // Nothing says who owns a memref that is returned.
  auto freeResults = [&](const Words &all) {
    // A tensor on the host may be a constant, an argument or another result.
    llvm::SmallDenseSet<int64_t> seen = {compiler::notAllocated};
    for (auto [type, words] : split(parameters, given))
      if (isa<ShapedType>(type))
        seen.insert(words.front());
    for (auto [type, words] : split(results, all))
      if (isa<TensorType>(type) && seen.insert(words.front()).second)
        release(words);
  };
  freeResults(returned);
  std::vector<std::chrono::duration<double, std::micro>> times(options.repeats);
  for (auto &time : times) {
    // The sparsifier's code may write to them.
    for (auto [argument, part] : llvm::zip(arguments, split(parameters, given)))
      if (hasHostTensors && isa<TensorType>(part.first))
        refill(part.second, argument);
    auto start = std::chrono::steady_clock::now();
    returned = call(jit, given);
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
  llvm::outs() << llvm::formatv("{0:F1} us, the median of {1} calls\n",
                                times[times.size() / 2].count(), times.size());
  return 0;
}

} // namespace mgpu::run
