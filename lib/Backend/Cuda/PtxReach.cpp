#include "Backend/Cuda/PtxReach.h"

#include "Backend/Cuda/PtxWords.h"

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
  Names results, inputs, addresses;
};

/// `words` is a statement without its semicolon. A directive has no opcode.
Instruction parseStatement(std::span<const std::string_view> words) {
  auto isAt = [&](size_t index, std::string_view word) {
    return index < words.size() && words[index] == word;
  };
  auto drop = [&](size_t count) {
    words = words.subspan(std::min(count, words.size()));
  };
  // Scopes, labels and a guard come first.
  for (;;) {
    if (isAt(0, "{") || isAt(0, "}"))
      drop(1);
    else if (isAt(0, "@"))
      drop(isAt(1, "!") ? 3 : 2);
    else if (isAt(1, ":") && !isAt(2, ":"))
      drop(2);
    else
      break;
  }
  Instruction instruction;
  if (words.empty() || words[0].starts_with('.'))
    return instruction;
  for (; isAt(1, ":") && isAt(2, ":"); drop(3))
    instruction.opcode += words[0];
  if (!words.empty())
    instruction.opcode += words[0];
  drop(1);

  bool isFirst = true;
  int depth = 0;
  for (std::string_view before; std::string_view word : words) {
    depth += (word == "{" || word == "[") - (word == "}" || word == "]");
    isFirst &= word != "[" && (word != "," || depth != 0);
    if (std::exchange(before, word) == "[")
      instruction.addresses.push_back(word);
    else if (PtxWords::isInWord(word[0]))
      (isFirst ? instruction.results : instruction.inputs).push_back(word);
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
  enum Origin { Base = 1, Loaded = 2 };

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
    return name[0] == '%' || (name[0] >= '0' && name[0] <= '9') ? 0 : Base;
  }

private:
  int ofResults(const Instruction &instruction) const {
    if (!instruction.addresses.empty())
      return instruction.hasAnyOf({".param"}) ? Base : Loaded;
    // What is scaled is an index.
    if (instruction.inputs.empty() ||
        instruction.isAnyOf({"mul", "shl", "shr", "div", "rem", "setp"}))
      return 0;
    if (instruction.isAnyOf({"mad"}))
      return of(instruction.inputs.back());
    int origin = 0;
    for (std::string_view input : instruction.inputs)
      origin |= of(input);
    return origin;
  }

  std::unordered_map<std::string_view, int> registers;
};

bool isSelfContained(const std::vector<Instruction> &body) {
  std::unordered_set<std::string_view> read;
  for (const Instruction &instruction : body) {
    read.insert(instruction.inputs.begin(), instruction.inputs.end());
    read.insert(instruction.addresses.begin(), instruction.addresses.end());
  }
  auto mayPoll = [&](const Instruction &access) {
    return std::ranges::any_of(access.results, [&](std::string_view result) {
      return read.contains(result) &&
             (access.isAnyOf({"atom"}) ||
              access.hasAnyOf(
                  {".volatile", ".relaxed", ".acquire", ".cv", ".cg"}));
    });
  };
  Origins origins(body);
  auto isDirect = [&](std::string_view address) {
    return origins.of(address) == Origins::Base;
  };
  return std::ranges::none_of(body, [&](const Instruction &instruction) {
    return instruction.isAnyOf({"call", "tex", "tld4", "suld", "sust", "sured",
                                "tensormap", "multimem"}) ||
           (instruction.reachesOut() &&
            (mayPoll(instruction) ||
             !std::ranges::all_of(instruction.addresses, isDirect)));
  });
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
