// Calls on the streams and events that programs pass. A token may be of the
// wrong kind, and may be another's. Thread safe.

#ifndef MGPU_RUNTIME_OPS_TOKENS_H
#define MGPU_RUNTIME_OPS_TOKENS_H

#include "Runtime/Ops/Resources.h"

namespace mgpu {

class Tokens {
public:
  explicit Tokens(Resources &resources) : resources(resources) {}

  void *createStream(int priority);
  void *createEvent(bool isTimed);
  /// Both take one of mgpu's handles of either kind.
  void destroyStream(void *handle);
  void destroyEvent(void *handle);

  /// These two report a bad index of an earlier gather or scatter.
  void synchronizeStream(void *stream);
  void synchronizeEvent(void *event);

  void record(void *event, void *stream);
  void wait(void *stream, void *event);
  double secondsBetween(void *start, void *end);

private:
  bool destroyOwn(void *handle);
  bool isStream(void *handle);
  void useEvent(void *handle, absl::FunctionRef<void(const Event &)> use);

  Resources &resources;
};

} // namespace mgpu

#endif
