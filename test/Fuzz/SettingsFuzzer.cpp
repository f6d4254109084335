// Each line of the input is the value of the next variable that the parser asks
// for, so a new setting needs no change here.

#include "Fuzz/Property.h"
#include "Runtime/Core/Settings.h"

#include <map>
#include <optional>
#include <tuple>

using mgpu::Settings;
using Variables = std::map<std::string, std::string>;

static Settings parseWith(const Variables &variables) {
  return Settings::parse([&](const char *name) {
    auto found = variables.find(name);
    return found == variables.end() ? nullptr : found->second.c_str();
  });
}

static auto fieldsOf(const Settings &settings) {
  return std::tuple(settings.backend, settings.device, settings.deviceIsRank,
                    settings.cpuDevices, settings.onError, settings.cacheLimit,
                    settings.defersWaits, settings.debug, settings.problem);
}

/// Digits, times `unit`, if that is at most `most`.
static std::optional<uint64_t> numberIn(std::string_view digits, uint64_t most,
                                        uint64_t unit = 1) {
  unsigned __int128 value = 0;
  for (char digit : digits) {
    value = value * 10 + (digit - '0');
    if (digit < '0' || digit > '9' || value * unit > most)
      return std::nullopt;
  }
  return digits.empty() ? std::nullopt : std::optional<uint64_t>(value * unit);
}

static std::optional<uint64_t> limitIn(std::string_view text) {
  if (text == "on" || text == "off")
    return text == "on" ? SIZE_MAX : 0;
  size_t letter = std::string_view("kKmMgGtT").find(text.back());
  return letter == text.npos
             ? numberIn(text, SIZE_MAX)
             : numberIn(text.substr(0, text.size() - 1), SIZE_MAX,
                        uint64_t{1024} << letter / 2 * 10);
}

/// By itself, a number is taken exactly or refused.
static void checkNumber(const std::string &name, const std::string &text) {
  Settings alone = parseWith({{name, text}});
  auto expect = [&](std::optional<uint64_t> found,
                    std::optional<uint64_t> meant) {
    property(meant ? alone.problem.empty() && found == *meant
                   : !alone.problem.empty(),
             "a number is taken exactly, or refused");
  };
  if (name == "MGPU_POOL")
    expect(alone.cacheLimit, limitIn(text));
  else if (name == "MGPU_DEVICE")
    expect(alone.device, text == "auto" ? 0 : numberIn(text, INT32_MAX));
  else if (name == "MGPU_CPU_DEVICES")
    expect(alone.cpuDevices, numberIn(text, mgpu::maxDevices) == 0
                                 ? std::nullopt
                                 : numberIn(text, mgpu::maxDevices));
}

void checkInput(std::string_view input) {
  input = input.substr(0, input.find('\0'));
  Variables variables;
  Settings settings = Settings::parse([&](const char *name) {
    auto [entry, isNew] = variables.try_emplace(name);
    if (isNew) {
      entry->second = input.substr(0, input.find('\n'));
      input.remove_prefix(std::min(entry->second.size() + 1, input.size()));
    }
    return entry->second.c_str();
  });
  std::erase_if(variables, [](auto &entry) { return entry.second.empty(); });
  property(fieldsOf(parseWith(variables)) == fieldsOf(settings),
           "an empty variable counts as unset");
  property(settings.device >= 0 && settings.cpuDevices >= 1 &&
               settings.cpuDevices <= mgpu::maxDevices,
           "the settings stay in range, whatever the problem");
  for (const auto &[name, text] : variables)
    checkNumber(name, text);

  // A user who unsets what each message names gets to a run.
  while (!settings.problem.empty()) {
    auto blamed =
        variables.find(settings.problem.substr(0, settings.problem.find('=')));
    property(blamed != variables.end() &&
                 settings.problem.find(blamed->second) != std::string::npos,
             "a problem starts with a variable that is set, and has its value");
    variables.erase(blamed);
    settings = parseWith(variables);
  }
}
