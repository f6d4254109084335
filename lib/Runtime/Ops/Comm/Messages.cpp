#include "Runtime/Ops/Comm/Messages.h"

#include "Support/Undo.h"
#include "mgpu/Mpi.h"

#include <cstring>

namespace mgpu::comm {

/// Many programs count on MPI to buffer a small send. So one that finds no
/// receiver in this time goes by the host.
static constexpr std::chrono::milliseconds timeToMeet{1};
static constexpr size_t longestBufferedSend = 64 * size_t{1024};

/// On the control communicator.
static constexpr int signalTag = 0, shardTag = 32001;
static int dataTag(int64_t id) { return int(1 + id % 32000); }

static const Communicator::Hosts &hostsOf(const Communicator &comm) {
  if (!comm.hosts)
    fail(Failure::Unavailable,
         "only MPI can match tags or reduce bits, and this communicator has "
         "not come from MPI; start the job with mpirun");
  return *comm.hosts;
}

static Buffer rowOnHost(const void *bytes, const Collective &collective) {
  return {addressOf(bytes), collective.count, collective.type,
          memrefs::pageable};
}

const Buffer &Messages::Request::buffer() const {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it has one of the two.
  return job.to ? *job.to : *job.from;
}

const Communicator::Hosts &Messages::Request::hosts() const {
  return hostsOf(*comm);
}

/// Another thread's request is ordered neither behind its work nor ahead of it.
void Messages::touch(const Request &request, const Target &target,
                     absl::FunctionRef<void()> queue) {
  const bool isOwn = request.thread == std::this_thread::get_id();
  if (!isOwn)
    target.queue.finish(bitOf(request.comm->device()));
  queue();
  if (!isOwn || request.buffer().isOnHost())
    target.finish();
}

void Messages::say(const Communicator &comm, int peer, Signal::Kind kind,
                   int64_t id) {
  const Signal signal{kind, mpi::worldRank(), id};
  const mpi::Comm &control = hostsOf(comm).control;
  if (kind != Signal::Agree)
    return control.send(&signal, sizeof signal, peer, signalTag);
  // The carrier may block next, and MPI would then not pass this on.
  auto *kept = new Signal(signal);
  mpi::Request sent = control.startSynchronousSend(
      {{Collective::Send, kernels::Number::I8, 0, peer, sizeof signal},
       0,
       addressOf(kept)},
      signalTag);
  comm.patience().poll(
      {Collective::Send, kernels::Number::I8, 0, peer, sizeof signal},
      [&] { return bool(sent.test()); });
  delete kept;
}

void Messages::postSend(Request &send, const mpi::Comm &on, int tag,
                        const Target &target) {
  const Collective &sent = send.job.collective;
  const Buffer &buffer = send.buffer();
  if (!buffer.isOnHost() && sent.peer != send.comm->rank()) {
    send.envelope = {send.hosts().secret, sent, send.handle};
    send.state = Request::Unmet;
    return on.send(&send.envelope, sizeof send.envelope, sent.peer, tag);
  }
  if (!buffer.isOnHost() || !buffer.isContiguous) {
    send.copy = std::make_unique_for_overwrite<char[]>(sent.pieceBytes());
    buffer.copyTo(rowOnHost(send.copy.get(), sent), collectives.executor,
                  target);
  }
  send.posted = on.start(
      {sent, 0, send.copy ? addressOf(send.copy.get()) : buffer.first}, tag);
}

/// It may get data or an envelope. Pages that get neither cost nothing.
void Messages::postReceive(Request &receive, const mpi::Comm &on, int tag) {
  const Buffer &buffer = receive.buffer();
  backend::Transfer room{receive.job.collective, buffer.first};
  if (!buffer.isOnHost() || !buffer.isContiguous ||
      room.pieceBytes() < sizeof(Envelope)) {
    room.count =
        std::max<int64_t>(room.count, sizeof(Envelope) / bytesOf(room.type));
    receive.copy = std::make_unique_for_overwrite<char[]>(room.pieceBytes());
    room.to = addressOf(receive.copy.get());
  } else {
    // A short message must leave these bytes as they are.
    std::memcpy(&receive.envelope, pointerTo(buffer.first), sizeof(Envelope));
  }
  receive.state = Request::Posted;
  receive.posted = on.start(room, tag);
}

int64_t Messages::start(const Call &call, int tag,
                        const CommunicatorPointer &comm, const Target &target) {
  const bool isSend = call.kind == Collective::Send;
  const Communicator::Hosts &hosts = hostsOf(*comm);
  target.stream.requireRunning(
      "a message that the hosts must match by its tag");
  if (call.peer >= comm->size() || call.peer < MGPU_MPI_PROC_NULL ||
      (isSend && call.peer == MGPU_MPI_ANY))
    refuse("there is no rank ", call.peer, "; the ranks are 0 to ",
           comm->size() - 1, ", and ", int(MGPU_MPI_PROC_NULL), " is nobody");
  const bool isOfShard = tag == MGPU_MPI_SHARD_TAG;
  const mpi::Comm &on = isOfShard ? hosts.control : hosts.messages;
  if (isOfShard)
    tag = shardTag;
  if (tag < (isSend ? 0 : int(MGPU_MPI_ANY)))
    refuse("the tag ", tag, " is negative");
  std::list<Request> made;
  Request &request =
      made.emplace_back(Request{0, comm, collectives.read(call, *comm)});
  mpi::checkLimit(request.job.collective);
  if (request.buffer().isOnHost())
    target.finish();
  Lock lock(mutex);
  request.handle = ++lastHandle;
  comm->inStep([&] {
    if (call.peer == MGPU_MPI_PROC_NULL)
      request.state = Request::Done;
    else if (isSend)
      postSend(request, on, tag, target);
    else
      postReceive(request, on, tag);
  });
  requests.splice(requests.end(), made);
  return request.handle;
}

void Messages::noteArrival(Request &receive, mpi::Request::Status status,
                           const Target &target) {
  Collective &wanted = receive.job.collective;
  void *bytes =
      receive.copy ? receive.copy.get() : pointerTo(receive.buffer().first);
  const bool isEnvelope = status.bytes == sizeof(Envelope) &&
                          std::memcmp(bytes, &receive.hosts().secret,
                                      sizeof(Envelope::secret)) == 0;
  if (isEnvelope)
    std::swap_ranges(static_cast<char *>(bytes),
                     static_cast<char *>(bytes) + sizeof(Envelope),
                     reinterpret_cast<char *>(&receive.envelope));
  const Collective &sent = receive.envelope.sent;
  wanted.peer = status.source;
  if (isEnvelope ? sent.type != wanted.type || sent.count > wanted.count
                 : status.bytes > wanted.pieceBytes() ||
                       status.bytes % bytesOf(wanted.type) != 0)
    fail(Failure::Communication, wanted.describe(), " cannot take ",
         isEnvelope ? sent.describe()
                    : "a message of " + formatBytes(status.bytes));
  wanted.count =
      isEnvelope ? sent.count : int64_t(status.bytes / bytesOf(wanted.type));
  receive.state = isEnvelope ? Request::Unmet : Request::Done;
  if (!isEnvelope && receive.copy)
    touch(receive, target, [&] {
      receive.buffer().copyFrom(rowOnHost(bytes, wanted), collectives.executor,
                                target);
    });
  receive.copy.reset();
}

void Messages::sendByHost(Request &send, const Target &target) {
  const Collective &sent = send.job.collective;
  Request &rest =
      detached.emplace_back(Request{send.handle, send.comm, send.job});
  rest.copy = std::make_unique_for_overwrite<char[]>(sent.pieceBytes());
  touch(send, target, [&] {
    send.buffer().copyTo(rowOnHost(rest.copy.get(), sent), collectives.executor,
                         target);
  });
  say(*send.comm, sent.peer, Signal::SentByHost, send.handle);
  rest.posted = send.hosts().control.startSynchronousSend(
      {sent, 0, addressOf(rest.copy.get())}, dataTag(send.handle));
  send.state = Request::Done;
}

void Messages::meet(Request &request, const Target &target) {
  request.state = Request::Done;
  touch(request, target,
        [&] { collectives.run(request.comm, {&request.job, 1}, target); });
}

Messages::Request *Messages::findUnmet(const Heard &heard,
                                       Collective::Kind kind) {
  auto found = std::ranges::find_if(requests, [&](const Request &one) {
    return one.state == Request::Unmet && one.comm == heard.comm &&
           one.job.collective.kind == kind &&
           one.job.collective.peer == heard.source &&
           one.envelope.id == heard.signal.id;
  });
  return found == requests.end() ? nullptr : &*found;
}

bool Messages::answer(const Heard &heard, const Target &target) {
  const auto [kind, precedence, id] = heard.signal;
  if (kind == Signal::Propose) {
    Request *send = findUnmet(heard, Collective::Send);
    if (!send)
      return true;
    // Only a lower rank waits for a higher one's turn, so there is no cycle.
    if (proposed && precedence < mpi::worldRank())
      return false;
    say(*heard.comm, heard.source, proposed ? Signal::Busy : Signal::Agree, id);
    if (!proposed)
      meet(*send, target);
    return true;
  }
  Request *receive = findUnmet(heard, Collective::Receive);
  // No receive has matched that send yet.
  if (!receive)
    return false;
  if (receive == proposed)
    proposed = nullptr;
  if (kind == Signal::Agree)
    meet(*receive, target);
  else if (kind == Signal::SentByHost)
    postReceive(*receive, receive->hosts().control, dataTag(id));
  else
    requests.splice(
        requests.end(), requests,
        std::ranges::find(requests, receive->handle, &Request::handle));
  return true;
}

void Messages::progress(const Target &target, bool mayPropose) {
  std::vector<CommunicatorPointer> listening;
  for (Request &request : requests) {
    if (request.comm->breakdown->happened)
      continue;
    request.comm->inStep([&] {
      auto status =
          request.state != Request::Posted
              ? std::nullopt
              : withContext([&] { return request.posted.test(); },
                            [&] { return request.job.collective.describe(); });
      if (status && request.job.to)
        noteArrival(request, *status, target);
      else if (status)
        request.state = Request::Done;
    });
    if (request.state == Request::Unmet &&
        std::ranges::count(listening, request.comm) == 0)
      listening.push_back(request.comm);
  }
  for (const CommunicatorPointer &comm : listening)
    for (Signal signal{};
         std::optional<int> source = hostsOf(*comm).control.tryReceive(
             &signal, sizeof signal, signalTag);)
      unanswered.push_back({comm, *source, signal});
  if (proposed && proposed->comm->breakdown->happened)
    proposed = nullptr;
  const bool wasBound = proposed;
  unanswered.remove_if([&](const Heard &heard) {
    return heard.comm->breakdown->happened ||
           heard.comm->inStep([&] { return answer(heard, target); });
  });
  // Those who were kept waiting come before a new proposal.
  if (wasBound || !mayPropose)
    return;
  for (Request &request : requests)
    if (!proposed && request.state == Request::Unmet && request.job.to &&
        !request.comm->breakdown->happened) {
      say(*request.comm, request.job.collective.peer, Signal::Propose,
          request.envelope.id);
      proposed = &request;
    }
  while (!detached.empty() && detached.front().posted.test())
    detached.pop_front();
}

/// The step runs under the lock.
void Messages::poll(Communicator &comm, const Collective &awaited,
                    absl::FunctionRef<bool()> step) {
  comm.inStep([&] {
    comm.patience().poll(awaited, [&] {
      Lock lock(mutex);
      comm.breakdown->throwIfHappened();
      return step();
    });
  });
}

void Messages::wait(int64_t handle, const Target &target) {
  Lock lock(mutex);
  auto request = std::ranges::find(requests, handle, &Request::handle);
  // As with MPI, a second wait finds nothing to do.
  if (request == requests.end() && handle > 0 && handle <= lastHandle)
    return;
  if (request == requests.end())
    fail(handle ? Failure::InvalidArgument : Failure::NullHandle,
         "the request ", handle, " did not come from a send or a receive");
  const CommunicatorPointer comm = request->comm;
  const Collective awaited = request->job.collective;
  lock.unlock();
  // The memory of a receive may be freed after the failure.
  Undo callOff([&] {
    Lock again(mutex);
    for (Request &one : requests)
      if (one.comm == comm && one.job.to && comm->breakdown->happened)
        attempt([&] { one.posted.cancel(); });
  });
  const Deadline patience = after(timeToMeet);
  poll(*comm, awaited, [&] {
    // Another thread may be waiting for it too.
    request = std::ranges::find(requests, handle, &Request::handle);
    if (request == requests.end())
      return true;
    progress(target, /*mayPropose=*/request->state != Request::Done);
    if (request->state == Request::Unmet && request->job.from &&
        awaited.pieceBytes() <= longestBufferedSend &&
        Deadline::clock::now() > patience)
      sendByHost(*request, target);
    if (request->state != Request::Done || proposed)
      return false;
    requests.erase(request);
    return true;
  });
}

std::vector<Words> Messages::assemble(Communicator &comm,
                                      const Collective &collective, Words own,
                                      const Target &target) {
  struct Part {
    Collective collective;
    Words words;
    int64_t hasRequests;
  };
  Lock lock(mutex);
  const Part part{collective, own, !requests.empty()};
  lock.unlock();
  auto all = std::make_unique<std::vector<Part>>(comm.size() + 1, part);
  auto gather = [&](bool mayPropose) {
    Undo leaveToMpi([&] { std::ignore = all.release(); });
    mpi::Request request = hostsOf(comm).control.start(
        {{Collective::AllGather, kernels::Number::I8, 0, 0, sizeof(Part)},
         addressOf(all->data()),
         addressOf(&all->back())});
    poll(comm, collective, [&] {
      const bool isDone = !request.isOpen() || request.test();
      progress(target, mayPropose && !isDone);
      return isDone && !proposed;
    });
  };
  comm.breakdown->throwIfHappened();
  gather(/*mayPropose=*/true);
  std::vector<Collective> ofRanks;
  std::vector<Words> words;
  for (const Part &one : std::span(*all).first(comm.size())) {
    ofRanks.push_back(one.collective);
    words.push_back(one.words);
  }
  comm.inStep([&] { requireAgreement(ofRanks, /*prefix=*/"there are "); });
  // A rank that left now might not answer one that has yet to learn of the end.
  if (std::ranges::any_of(*all, &Part::hasRequests))
    gather(/*mayPropose=*/false);
  return words;
}

void Messages::requireAllReceived() {
  Lock lock(mutex);
  // The others have received all that they will, and only their word is due.
  const Deadline limit = after(std::chrono::seconds(5));
  for (; !detached.empty(); detached.pop_front())
    for (Request &send = detached.front(); !send.posted.test();
         std::this_thread::yield())
      if (Deadline::clock::now() > limit)
        fail(Failure::Communication, send.job.collective.describe(),
             " was never received; device memory needs mpi.recv or mpi.irecv");
  requests.remove_if([](const Request &one) { return !one.posted.isOpen(); });
  unanswered.clear();
}

} // namespace mgpu::comm
