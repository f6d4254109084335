// MPI's sends and receives, for host and device memory. Thread safe.
//
// MPI does all the matching. For device memory, an envelope takes the place of
// the message, and the data follow through the carrier. That has no tags, and
// runs one transfer after the other, so all ranks must queue theirs in an order
// that has no cycle. Therefore two ranks meet for each: the receiver proposes
// it, and queues nothing until the sender has agreed.

#ifndef MGPU_RUNTIME_OPS_COMM_MESSAGES_H
#define MGPU_RUNTIME_OPS_COMM_MESSAGES_H

#include "Runtime/Ops/Comm/Collectives.h"

#include <list>
#include <thread>

namespace mgpu::comm {

class Messages {
public:
  explicit Messages(Collectives &collectives) : collectives(collectives) {}

  /// Gives the request's handle.
  int64_t start(const Call &call, int tag, const CommunicatorPointer &comm,
                const Target &target);
  void wait(int64_t handle, const Target &target);

  /// Gives every rank's words, once all are in that collective. Messages move
  /// meanwhile, and no meeting is left half done, so a carrier can be called
  /// next. The communicator has come from MPI.
  std::vector<Words> assemble(Communicator &comm, const Collective &collective,
                              Words own, const Target &target);

  /// Fails if a send of device memory has returned, and is not received.
  void requireAllReceived();

private:
  struct Envelope {
    std::array<uint64_t, 2> secret;
    Collective sent;
    /// The sender's handle.
    int64_t id;
  };

  /// What the hosts say about the send with that id.
  struct Signal {
    enum Kind : int32_t { Propose, Agree, Busy, SentByHost } kind;
    /// The speaker's rank in the job.
    int32_t precedence;
    int64_t id;
  };

  struct Request {
    const Buffer &buffer() const;
    const Communicator::Hosts &hosts() const;

    int64_t handle;
    CommunicatorPointer comm;
    Job job;
    enum State {
      /// With MPI, which has the data or is matching a receive.
      Posted,
      /// A send whose envelope has gone, or a receive that has got one.
      Unmet,
      Done,
    } state = Posted;
    mpi::Request posted;
    /// What MPI reads or writes, unless that is the buffer itself.
    std::unique_ptr<char[]> copy;
    Envelope envelope{};
    std::thread::id thread = std::this_thread::get_id();
  };

  struct Heard {
    CommunicatorPointer comm;
    int source;
    Signal signal;
  };

  void poll(Communicator &comm, const Collective &awaited,
            absl::FunctionRef<bool()> step) ABSL_LOCKS_EXCLUDED(mutex);
  void postSend(Request &send, const mpi::Comm &on, int tag,
                const Target &target);
  static void postReceive(Request &receive, const mpi::Comm &on, int tag);
  void noteArrival(Request &receive, mpi::Request::Status status,
                   const Target &target);
  void sendByHost(Request &send, const Target &target);
  static void touch(const Request &request, const Target &target,
                    absl::FunctionRef<void()> queue);
  static void say(const Communicator &comm, int peer, Signal::Kind kind,
                  int64_t id);

  void progress(const Target &target, bool mayPropose);
  /// False if it must be kept for later.
  bool answer(const Heard &heard, const Target &target);
  void meet(Request &request, const Target &target);
  Request *findUnmet(const Heard &heard, Collective::Kind kind);

  Collectives &collectives;
  /// For all below. The functions that use those are called under it.
  Mutex mutex;
  int64_t lastHandle = 0;
  std::list<Request> requests;
  /// The receive whose proposal is unanswered.
  Request *proposed = nullptr;
  std::list<Heard> unanswered;
  /// Sends that have returned, with their data still in MPI's hands.
  std::list<Request> detached;
};

} // namespace mgpu::comm

#endif
