// Finds leaks, from what the process holds between rounds.

#ifndef MGPU_TEST_STRESS_LEAKS_H
#define MGPU_TEST_STRESS_LEAKS_H

#include "Stress/Worker.h"

#include <map>

namespace mgpu::test {

class Leaks {
public:
  /// glibc counts its threads' caches as in use, and they fill as slowly as a
  /// leak grows. Switching them off takes an exec.
  static void switchOffHeapCaches(char **argv);

  /// Takes the first reading.
  explicit Leaks(const Setting &setting) : setting(setting) { read(); }

  /// With no work queued. Fails the run on a leak.
  void read();
  /// False while something has grown in every round, as a pool does at first.
  bool haveSettled() const;
  /// Prints what grew, and fails the run if it went on growing late in a long
  /// one.
  void conclude() const;

private:
  /// What must come back to where it began.
  void readExact(const std::string &name, int64_t value);
  /// What pools and caches make grow for a while, by less than `slack` later.
  void readSettling(const std::string &name, int64_t value, int64_t slack);

  struct Gauge {
    Numbers readings;
    int64_t slack = 0;
    bool hasRested = false;
  };

  const Setting &setting;
  std::map<std::string, int64_t> exact;
  std::map<std::string, Gauge> settling;
};

} // namespace mgpu::test

#endif
