// Reads the declarations in PTX. Of an instruction, only the name is checked.

#include "Support/SimulatedCuda/Image.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

constexpr std::string_view opcodes =
    " abs activemask add addc alloca and applypriority atom bar barrier bfe bfi"
    " bfind bmsk bra brev brkpt brx call clusterlaunchcontrol clz cnot copysign"
    " cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2 exit fence"
    " fma fns getctarank griddepcontrol isspacep istypep ld ldmatrix ldu lg2"
    " lop3 mad mad24 madc mapa match max mbarrier membar min mma mov movmatrix"
    " mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu"
    " prmt rcp red redux rem ret rsqrt sad selp set setmaxnreg setp shf shfl"
    " shl shr sin slct sqrt st stackrestore stacksave stmatrix sub subc suld"
    " suq sured sust szext tanh tcgen05 tensormap testp tex tld4 trap txq vote"
    " wgmma wmma xor ";

static size_t alignUp(size_t value, size_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

static uint64_t toNumber(const std::string &text) {
  return std::strtoull(text.c_str(), nullptr, /*base=*/0);
}

static bool isDigit(char c) { return c >= '0' && c <= '9'; }

namespace {

struct Variable {
  std::string name;
  size_t size = 0, alignment = 1;
  uint32_t value = 0;
};

class PtxReader {
public:
  PtxReader(std::string_view text, unsigned arch) : text(text), arch(arch) {
    advance();
  }

  Image read() {
    if (take() != ".version")
      fail("Missing .version directive at start of file");
    take();
    if (take() != ".target")
      fail("Missing .target directive");
    checkTarget(take());
    while (!token.empty())
      readDirective();
    return std::move(image);
  }

private:
  [[noreturn]] void fail(const std::string &what) const {
    auto line = 1 + std::ranges::count(text.substr(0, taken), '\n');
    throw BadImage{CUDA_ERROR_INVALID_PTX,
                   "ptxas application ptx input, line " + std::to_string(line) +
                       "; error   : " + what};
  }

  size_t endOf(std::string_view closer, size_t from) const {
    size_t found = text.find(closer, from);
    return found == text.npos ? text.size() : found + closer.size();
  }

  /// The end of the word, string or single character that starts at `at`.
  size_t endOfToken(size_t at) const {
    if (text[at] == '"')
      return endOf("\"", at + 1);
    size_t end = at;
    while (end < text.size()) {
      if (text.substr(end).starts_with("::"))
        end += 2;
      else if (std::isalnum(static_cast<unsigned char>(text[end])) ||
               std::string_view("_$%.").find(text[end]) != text.npos)
        ++end;
      else
        break;
    }
    return std::max(end, at + 1);
  }

  void advance() {
    for (token.clear(); token.empty() && position < text.size();) {
      std::string_view rest = text.substr(position);
      std::string_view word = rest.substr(0, endOfToken(position) - position);
      if (rest.starts_with("/*")) {
        position = endOf("*/", position + 2);
      } else if (rest.starts_with("//") || word == ".loc" || word == ".file") {
        position = endOf("\n", position);
      } else {
        position += word.size();
        if (!std::isspace(static_cast<unsigned char>(word[0])))
          token = word;
      }
    }
  }

  std::string take() {
    if (token.empty())
      fail("Unexpected end of input");
    std::string current = token;
    taken = position;
    advance();
    return current;
  }

  bool accept(std::string_view wanted) {
    return token == wanted && !take().empty();
  }

  void skipPast(std::string_view wanted) {
    while (take() != wanted)
      continue;
  }

  void checkTarget(const std::string &target) const {
    if (!target.starts_with("sm_"))
      fail("Unsupported .target '" + target + "'");
    uint64_t wanted = toNumber(target.substr(3));
    if (wanted > arch || (target.ends_with('a') && wanted != arch))
      fail("SM version specified by .target is higher than default SM version "
           "assumed");
  }

  void readDirective() {
    std::string word = take();
    if (word == ".entry") {
      image.kernels.push_back(readFunction());
    } else if (word == ".func") {
      if (accept("("))
        skipPast(")");
      readFunction();
    } else if (word == ".global" || word == ".const" || word == ".shared") {
      Variable variable = readVariable();
      skipPast(";");
      if (word == ".global")
        image.globals[variable.name] = variable.value;
      if (word == ".shared")
        moduleShared.push_back(variable);
    } else if (word == ".address_size" || word == ",") {
      take();
    } else if (word == ".pragma" || word == ".alias") {
      skipPast(";");
    } else if (word == ".section") {
      skipPast("}");
    } else if (word != ".visible" && word != ".extern" && word != ".weak" &&
               word != ".common") {
      fail("Parsing error near '" + word + "': syntax error");
    }
  }

  /// Reads the likes of `.align 4 .u32 name[2] = {1`.
  Variable readVariable() {
    Variable variable;
    bool pointee = false;
    while (token.starts_with('.')) {
      std::string word = take();
      if (word == ".align") {
        size_t alignment = toNumber(take());
        if (!pointee)
          variable.alignment = std::max(variable.alignment, alignment);
      } else if (word == ".attribute") {
        skipPast(")");
      } else if (word.starts_with(".ptr")) {
        pointee = true;
        if (word.ends_with(".align"))
          take();
      } else if (word.size() > 2 && word[1] != 'v' && isDigit(word[2])) {
        variable.size = toNumber(word.substr(2)) / 8;
      }
    }
    variable.alignment = std::max(variable.alignment, variable.size);
    variable.name = take();
    while (accept("[")) {
      variable.size *= toNumber(token);
      skipPast("]");
    }
    if (accept("=")) {
      accept("{");
      variable.value = toNumber(token);
    }
    return variable;
  }

  Kernel readFunction() {
    Kernel kernel{.name = take()};
    size_t end = 0;
    if (accept("(")) {
      for (; !accept(")"); accept(",")) {
        Variable parameter = readVariable();
        size_t offset = alignUp(end, parameter.alignment);
        kernel.parameters.push_back({offset, parameter.size});
        end = offset + parameter.size;
      }
    }
    while (token != "{" && token != ";")
      take();
    if (!accept(";"))
      readBody(kernel);
    return kernel;
  }

  void readBody(Kernel &kernel) {
    std::set<std::string> operands;
    auto addShared = [&](const Variable &variable) {
      kernel.staticSharedBytes =
          alignUp(kernel.staticSharedBytes, variable.alignment) + variable.size;
    };
    int depth = 0;
    do {
      std::string word = take();
      if (word == "{" || word == "}") {
        depth += word == "{" ? 1 : -1;
      } else if (word == "@") {
        accept("!");
        take();
      } else if (word == ".shared") {
        addShared(readVariable());
        skipPast(";");
      } else if (word != ";" && !accept(":")) {
        std::string opcode = word.substr(0, word.find('.'));
        if (!opcode.empty() && opcodes.find(" " + opcode + " ") == text.npos)
          fail("Not a name of any known instruction: '" + opcode + "'");
        while (!accept(";"))
          operands.insert(word = take());
        if (opcode == "st" && isDigit(word[0]))
          kernel.storedLiteral = toNumber(word);
      }
    } while (depth > 0);
    // Dynamic shared memory has no size, but its alignment pads the rest.
    for (const Variable &variable : moduleShared)
      if (operands.contains(variable.name))
        addShared(variable);
  }

  std::string_view text;
  unsigned arch;
  /// The next token, which ends at `position`; the last one ended at `taken`.
  std::string token;
  size_t position = 0, taken = 0;
  std::vector<Variable> moduleShared;
  Image image;
};

} // namespace

Image cuda::readPtx(std::string_view text, unsigned arch) {
  return PtxReader(text, arch).read();
}
