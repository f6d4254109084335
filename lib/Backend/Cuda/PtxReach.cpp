#include "Backend/Cuda/PtxReach.h"

#include "Backend/Cuda/PtxWords.h"

#include <cstdlib>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace mgpu::backend::cuda {
namespace {

using Names = std::vector<std::string_view>;

struct Instruction {
  std::string_view operation() const {
    return std::string_view(opcode).substr(0, opcode.find('.'));
  }
  bool isAnyOf(std::initializer_list<std::string_view> operations) const {
    return std::ranges::find(operations, operation()) != operations.end();
  }
  bool hasAnyOf(std::initializer_list<std::string_view> modifiers) const {
    return std::ranges::any_of(modifiers, [&](std::string_view modifier) {
      return opcode.find(modifier) != std::string::npos;
    });
  }
  /// Whether its addresses can lead out of the block that runs it.
  bool reachesOut() const {
    return !addresses.empty() &&
           (hasAnyOf({".global"}) ||
            !hasAnyOf({".shared", ".local", ".const", ".param"}));
  }

  std::string opcode;
  Names labels, results, addresses;
  /// With the guard.
  Names inputs;
};

bool isNumber(std::string_view word) {
  return word[0] >= '0' && word[0] <= '9';
}

bool isLiteralAddress(std::string_view word) {
  uint64_t value =
      isNumber(word) ? std::strtoull(std::string(word).c_str(), nullptr, 0) : 0;
  return value >> 32 != 0 && value >> 57 == 0;
}

/// `words` is a statement without its semicolon. A directive has no opcode.
Instruction parseStatement(std::span<const std::string_view> words) {
  auto isAt = [&](size_t index, std::string_view word) {
    return index < words.size() && words[index] == word;
  };
  auto drop = [&](size_t count) {
    words = words.subspan(std::min(count, words.size()));
  };
  Instruction instruction;
  // Scopes, labels and a guard come first.
  for (;;) {
    if (isAt(0, "{") || isAt(0, "}")) {
      drop(1);
    } else if (isAt(0, "@")) {
      drop(isAt(1, "!") ? 2 : 1);
      if (!words.empty())
        instruction.inputs.push_back(words[0]);
      drop(1);
    } else if (isAt(1, ":") && !isAt(2, ":")) {
      instruction.labels.push_back(words[0]);
      drop(2);
    } else {
      break;
    }
  }
  if (words.empty() || words[0].starts_with('.'))
    return instruction;
  // Spaces may part the modifiers, and "::" joins a qualifier to one.
  for (bool isMore = true; isMore && !words.empty();) {
    instruction.opcode += words[0];
    bool isQualified = isAt(1, ":") && isAt(2, ":");
    drop(isQualified ? 3 : 1);
    isMore = isQualified || (!words.empty() && words[0].starts_with('.'));
  }
  bool isFirst = true, isInBrackets = false;
  int depth = 0;
  for (std::string_view before; std::string_view word : words) {
    depth += (word == "{" || word == "[") - (word == "}" || word == "]");
    isInBrackets = word == "[" || (isInBrackets && word != "]");
    isFirst &= word != "[" && (word != "," || depth != 0);
    bool isAddress = std::exchange(before, word) == "[" ||
                     (isInBrackets && isLiteralAddress(word));
    // The lanes of a vector register count as one.
    if (std::string_view name = word.substr(0, word.find('.'));
        !name.empty() && PtxWords::isInWord(name[0]))
      (isAddress ? instruction.addresses
       : isFirst ? instruction.results
                 : instruction.inputs)
          .push_back(name);
  }
  return instruction;
}

/// Reads up to the brace that closes the one which was just read.
std::vector<Instruction> parseBody(PtxWords &words) {
  std::vector<Instruction> body;
  Names statement;
  for (int depth = 1; depth != 0;) {
    std::string_view word = words.next();
    depth = word.empty() ? 0 : depth + (word == "{") - (word == "}");
    if (word == ".loc")
      words.skipLine();
    else if (word == ";")
      body.push_back(parseStatement(std::exchange(statement, {})));
    else
      statement.push_back(word);
  }
  return body;
}

/// What each register may hold, whatever the order of the instructions.
class Origins {
public:
  /// What is unknown was loaded, or is an address written into the code.
  enum Origin { Base = 1, Unknown = 2 };

  explicit Origins(const std::vector<Instruction> &body) {
    for (const Instruction &instruction : body)
      for (std::string_view result : instruction.results)
        registers[result] = 0;
    for (bool changed = true; std::exchange(changed, false);)
      for (const Instruction &instruction : body)
        for (int origin = ofResults(instruction);
             std::string_view result : instruction.results) {
          changed |= (origin & ~registers[result]) != 0;
          registers[result] |= origin;
        }
  }

  int of(std::string_view name) const {
    if (auto found = registers.find(name); found != registers.end())
      return found->second;
    return isLiteralAddress(name)             ? Unknown
           : name[0] == '%' || isNumber(name) ? 0
                                              : Base;
  }

  int of(const Names &names) const {
    int origin = 0;
    for (std::string_view name : names)
      origin |= of(name);
    return origin;
  }

private:
  int ofResults(const Instruction &instruction) const {
    int origin = of(instruction.inputs);
    // Only the kernel's own threads and copies can complete its barriers.
    if (instruction.isAnyOf({"mbarrier"}))
      return 0;
    if (!instruction.addresses.empty())
      return instruction.hasAnyOf({".param"}) ? origin | Base : Unknown;
    // What is scaled is an index.
    if (instruction.isAnyOf({"mul", "shl", "shr", "div", "rem", "setp"}))
      return origin & Unknown;
    if (instruction.isAnyOf({"mad"}) && !instruction.inputs.empty())
      return (origin & Unknown) | of(instruction.inputs.back());
    return origin;
  }

  std::unordered_map<std::string_view, int> registers;
};

bool isSelfContained(const std::vector<Instruction> &body) {
  Origins origins(body);
  auto isDirect = [&](std::string_view address) {
    return origins.of(address) == Origins::Base;
  };
  std::unordered_set<std::string_view> passed;
  bool hasLoop = false, followsMemory = false;
  for (const Instruction &instruction : body) {
    if (instruction.isAnyOf({"call", "brx", "tex", "tld4", "suld", "sust",
                             "sured", "tensormap", "multimem"}) ||
        (instruction.reachesOut() &&
         !std::ranges::all_of(instruction.addresses, isDirect)))
      return false;
    passed.insert(instruction.labels.begin(), instruction.labels.end());
    if (!instruction.isAnyOf({"bra", "ret", "exit", "trap"}))
      continue;
    followsMemory |= (origins.of(instruction.inputs) & Origins::Unknown) != 0;
    for (std::string_view target : instruction.results)
      hasLoop |= passed.contains(target);
  }
  // Such a loop may poll.
  return !(hasLoop && followsMemory);
}

} // namespace

std::set<std::string> findSelfContainedKernels(std::string_view ptx) {
  std::set<std::string> names;
  // The host can see a managed variable.
  if (ptx.find(".managed") != ptx.npos)
    return names;
  PtxWords words(ptx);
  std::string_view entry;
  for (auto word = words.next(); !word.empty(); word = words.next()) {
    if (word.ends_with(".entry")) {
      entry = words.next();
    } else if (word == ".func" || word == ";") {
      entry = {};
    } else if (word == "{" && !entry.empty()) {
      if (isSelfContained(parseBody(words)))
        names.emplace(entry);
      entry = {};
    }
  }
  return names;
}

} // namespace mgpu::backend::cuda
