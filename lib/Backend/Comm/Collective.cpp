#include "Backend/Comm/Collective.h"

#include "Support/Text.h"

namespace mgpu::backend {

/// The number may have come from a rank that is doing something else.
template <size_t Count>
static const char *wordFor(const char *const (&words)[Count], size_t number) {
  return number < Count ? words[number] : "something unknown";
}

const char *Collective::name() const {
  return wordFor({"an all-reduce", "a reduce-scatter", "an all-gather",
                  "an all-to-all", "a broadcast", "a send", "a receive",
                  "a barrier", "a split", "the making of a communicator",
                  "the end of MPI"},
                 kind);
}

std::string Collective::describe() const {
  std::string text = name();
  if (kind > Receive)
    return text;
  if (reduces())
    text += concat(" (",
                   wordFor({"add", "multiply", "min", "max", "unsigned min",
                            "unsigned max", "logical and", "and", "logical or",
                            "or", "logical xor", "xor"},
                           reduction),
                   ")");
  text +=
      concat(" of ", count, " ",
             wordFor({"i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"},
                     size_t(type)));
  if (!hasPeer())
    return kind == AllReduce ? text : text + " a rank";
  return concat(text, kind == Send ? " to " : " from ",
                peer < 0 ? "any rank" : concat("rank ", peer));
}

} // namespace mgpu::backend
