#include "Compiler/Header.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Regex.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <map>
#include <set>

using namespace mlir;

namespace mgpu::compiler {

namespace {

constexpr const char *headerPreamble = R"(
/* A memref or a tensor is passed as the address of its descriptor, whose offset
   and strides count elements. Such a result, or several results, come back
   through the first parameter. A tensor is dense, row-major and in device
   memory; free one that is returned with mgpuMemFree(allocated, NULL). */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
)";

/// Empty if C has no type that is passed alike.
std::string scalarInC(Type type) {
  if (isa<LLVM::LLVMPointerType, gpu::AsyncTokenType>(type))
    return "void *";
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float " : "double ";
  const unsigned bits = type.isIndex()     ? 64
                        : type.isInteger() ? type.getIntOrFloatBitWidth()
                                           : 0;
  if (!llvm::is_contained({8U, 16U, 32U, 64U}, bits))
    return bits == 1 ? "bool " : "";
  return llvm::formatv("{0}int{1}_t ", type.isUnsignedInteger() ? "u" : "",
                       bits);
}

std::string asIdentifier(std::string text) {
  std::ranges::replace_if(text, [](char c) { return !llvm::isAlnum(c); }, '_');
  return text;
}

class Declarations {
public:
  /// False if C cannot call it.
  bool add(const std::string &name, FunctionType type, bool hasWrapper) {
    static const llvm::Regex plain("^[[:alnum:]_.$]+$");
    auto canPass = [&](Type one) { return !typeInC(one).empty(); };
    if (!plain.match(name) || !llvm::all_of(type.getInputs(), canPass) ||
        !llvm::all_of(type.getResults(), canPass))
      return false;
    const std::string identifier = newIdentifier(name);
    std::string result =
        type.getNumResults() == 0 ? "void " : typeInC(type.getResult(0));
    if (type.getNumResults() > 1) {
      result = newIdentifier(name + "_results") + " ";
      text += "typedef struct {\n";
      for (auto [index, one] : llvm::enumerate(type.getResults()))
        text += llvm::formatv("  {0}result{1};\n", typeInC(one), index);
      text += "} " + StringRef(result).rtrim().str() + ";\n";
    }
    std::vector<std::string> parameters;
    if (type.getNumResults() > 1 ||
        llvm::any_of(type.getResults(), llvm::IsaPred<ShapedType>))
      parameters.push_back(std::exchange(result, "void ") + "*result");
    for (auto [index, one] : llvm::enumerate(type.getInputs()))
      parameters.push_back(
          llvm::formatv(isa<ShapedType>(one) ? "const {0}*arg{1}" : "{0}arg{1}",
                        typeInC(one), index));
    text += llvm::formatv(
        "{0}{1}({2})\n    __asm__(\"{3}{4}\");\n", result, identifier,
        parameters.empty() ? "void" : llvm::join(parameters, ", "),
        hasWrapper ? "_mlir_ciface_" : "", name);
    return true;
  }

  /// Other headers may have the same.
  std::string descriptors() const {
    std::string all;
    for (const auto &[name, fields] : structs)
      all +=
          llvm::formatv("\n#ifndef {0}_DEFINED\n#define {0}_DEFINED\ntypedef "
                        "struct {{\n{1}} {2};\n#endif\n",
                        StringRef(name).upper(), fields, name);
    return all;
  }

  std::string text;

private:
  std::string typeInC(Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (isa<UnrankedMemRefType>(type)) {
      structs["MgpuMemRefUnranked"] = "  int64_t rank;\n  void *descriptor;\n";
      return "MgpuMemRefUnranked ";
    }
    if (!isa<MemRefType>(type) && !(tensor && !tensor.getEncoding()))
      return scalarInC(type);
    auto shaped = cast<ShapedType>(type);
    const std::string element = scalarInC(shaped.getElementType()),
                      name = llvm::formatv(
                          "MgpuMemRef{0}d{1}", shaped.getRank(),
                          StringRef(asIdentifier(llvm::formatv(
                                        "{0}", shaped.getElementType())))
                              .upper());
    std::string &fields = structs[name] =
        llvm::formatv("  {0}*allocated;\n  {0}*aligned;\n  int64_t offset;\n",
                      element.empty() ? "void " : element);
    if (shaped.getRank() != 0)
      fields += llvm::formatv("  int64_t sizes[{0}], strides[{0}];\n",
                              shaped.getRank());
    return name + " ";
  }

  std::string newIdentifier(const std::string &name) {
    static const llvm::Regex reserved(
        "^(main|align(as|of)|(and|not|or|xor)(_eq)?|asm|assert|auto|bit(and|or)"
        "|"
        "bool|break|case|catch|char|class|co_(await|return|yield)|compl|"
        "complex|concept|const(eval|expr|init)?|[a-z]+_cast|continue|decltype|"
        "default|delete|do|double|else|enum|explicit|export|extern|false|"
        "float|for|friend|goto|if|inline|int|long|mutable|namespace|new|"
        "noexcept|nullptr|operator|private|protected|public|register|requires|"
        "restrict|return|short|signed|sizeof|static(_assert)?|std|struct|"
        "switch|template|this|thread_local|throw|true|try|type(def|id|name|of)|"
        "union|unsigned|using|virtual|void|volatile|while|[a-z0-9]+_t)$");
    // The user's own includes may declare what the C library has.
    static void *const cLibrary = dlopen(LIBM_SO, RTLD_LAZY);
    std::string identifier =
        (llvm::isDigit(name[0]) ? "_" : "") + asIdentifier(name);
    while (reserved.match(identifier) || dlsym(cLibrary, identifier.c_str()) ||
           !identifiers.insert(identifier).second)
      identifier += '_';
    return identifier;
  }

  std::map<std::string, std::string> structs;
  std::set<std::string> identifiers;
};

} // namespace

FunctionType signatureOf(FunctionOpInterface function) {
  SmallVector<Type> results(function.getResultTypes());
  llvm::erase_if(results, llvm::IsaPred<LLVM::LLVMVoidType>);
  return FunctionType::get(function.getContext(), function.getArgumentTypes(),
                           results);
}

Header::Header(ModuleOp program) {
  for (auto function : program.getOps<FunctionOpInterface>()) {
    auto lowered = dyn_cast<LLVM::LLVMFuncOp>(*function);
    if (function.isExternal() || !function.isPublic() ||
        (lowered ? lowered.getLinkage() != LLVM::Linkage::External
                 : !isa<func::FuncOp>(function)))
      continue;
    const bool hasWrapper = !lowered && !function->hasAttr("llvm.bareptr");
    functions.push_back(
        {function.getName().str(), signatureOf(function), hasWrapper});
    if (hasWrapper)
      function->setAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName(),
                        UnitAttr::get(program.getContext()));
  }
}

std::vector<std::string> Header::symbols() const {
  std::vector<std::string> all;
  all.reserve(functions.size());
  for (const Function &function : functions)
    all.push_back((function.hasWrapper ? "_mlir_ciface_" : "") + function.name);
  return all;
}

std::string Header::text(ModuleOp lowered) const {
  Declarations declarations;
  const SymbolTable table(lowered);
  for (const auto &[name, type, hasWrapper] : functions) {
    auto function = table.lookup<FunctionOpInterface>(name);
    if (!function)
      continue;
    declarations.text +=
        llvm::formatv("\n// {0} : {1}\n",
                      FlatSymbolRefAttr::get(lowered.getContext(), name), type);
    if (!declarations.add(name, hasWrapper ? type : signatureOf(function),
                          hasWrapper))
      declarations.text +=
          "// C has no way to pass these types, or to write this name.\n";
  }
  return headerMark.str() + headerPreamble + declarations.descriptors() +
         declarations.text + "\n#ifdef __cplusplus\n}\n#endif\n";
}

} // namespace mgpu::compiler
