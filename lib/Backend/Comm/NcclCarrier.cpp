// NCCL 2.18 or later, and RCCL, which has the same functions. Declaring them
// here lets any build use either.

#include "Backend/Comm/Watchdog.h"
#include "Support/Undo.h"

#include <absl/cleanup/cleanup.h>

namespace mgpu::backend {
namespace {

struct Nccl {
  using Comm = void *;
  static constexpr int inProgress = 7;

  /// A process has one back end, and so one such library.
  static const Nccl &of(Device &device) {
    if (!device.nccl())
      fail(Failure::Unavailable, "NCCL cannot run on the CPU device");
    static const Nccl *const loaded = new Nccl{device.nccl()->library()};
    return *loaded;
  }

  std::string explain(int result) const {
    const std::string detail = ncclGetLastError(nullptr);
    return concat(name.product, ": ", ncclGetErrorString(result),
                  detail.empty() ? "" : " (" + detail + ")");
  }
  void check(int result) const {
    if (result != 0 && result != inProgress)
      fail(Failure::Communication, explain(result));
  }

  const SharedLibrary::Name name;
  const SharedLibrary library{name};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments declare a member.
#define MGPU_NCCL(Result, function, ...)                                       \
  Result (*const function)(__VA_ARGS__) =                                      \
      library.require<Result(__VA_ARGS__)>(#function)
  // NOLINTEND(bugprone-macro-parentheses)
  MGPU_NCCL(const char *, ncclGetErrorString, int);
  MGPU_NCCL(const char *, ncclGetLastError, Comm);
  MGPU_NCCL(int, ncclGetUniqueId, NcclId *);
  MGPU_NCCL(int, ncclCommInitRank, Comm *, int, NcclId, int);
  MGPU_NCCL(int, ncclCommSplit, Comm, int, int, Comm *, void *);
  MGPU_NCCL(int, ncclCommDestroy, Comm);
  MGPU_NCCL(int, ncclCommAbort, Comm);
  MGPU_NCCL(int, ncclCommGetAsyncError, Comm, int *);
  MGPU_NCCL(int, ncclCommCount, Comm, int *);
  MGPU_NCCL(int, ncclCommUserRank, Comm, int *);
  MGPU_NCCL(int, ncclCommCuDevice, Comm, int *);
  MGPU_NCCL(int, ncclGroupStart);
  MGPU_NCCL(int, ncclGroupEnd);
  MGPU_NCCL(int, ncclAllReduce, Address, Address, size_t, int, int, Comm,
            Stream);
  MGPU_NCCL(int, ncclReduceScatter, Address, Address, size_t, int, int, Comm,
            Stream);
  MGPU_NCCL(int, ncclAllGather, Address, Address, size_t, int, Comm, Stream);
  MGPU_NCCL(int, ncclBroadcast, Address, Address, size_t, int, int, Comm,
            Stream);
  MGPU_NCCL(int, ncclSend, Address, size_t, int, int, Comm, Stream);
  MGPU_NCCL(int, ncclRecv, Address, size_t, int, int, Comm, Stream);
#undef MGPU_NCCL
  /// From 2.28 on. Unlike an abort, it frees nothing under another thread.
  int (*const ncclCommRevoke)(Comm, int) =
      library.find<int(Comm, int)>("ncclCommRevoke");
};

/// For the calls that wait for the other ranks.
Nccl::Comm blockOn(const Carrier::Setup &setup, Collective::Kind kind,
                   std::function<int(const Nccl &, Nccl::Comm *)> call) {
  auto made = std::make_shared<Nccl::Comm>();
  setup.patience.block({kind}, [made, &device = setup.device,
                                &platform = setup.platform,
                                call = std::move(call)] {
    const absl::Cleanup restore = [&] { platform.restoreThread(); };
    const Nccl &nccl = Nccl::of(device);
    device.nccl()->enter();
    nccl.check(call(nccl, made.get()));
  });
  return *made;
}

class NcclCarrier final : public Carrier {
public:
  NcclCarrier(Nccl::Comm comm, bool isOwn, Setup given)
      : Carrier(std::move(given)), comm(comm), isOwn(isOwn) {
    settle(Nccl::inProgress, {Collective::Create});
    nccl.check(nccl.ncclCommUserRank(comm, &rank));
    nccl.check(nccl.ncclCommCount(comm, &size));
    watchdog = std::make_unique<Watchdog>(
        setup,
        Watchdog::Hooks{[this] { return problem(); }, [this] { abort(); }});
  }
  ~NcclCarrier() override {
    watchdog.reset();
    // A destroy also sends what the library's threads still hold for the
    // others.
    if (isOwn && !isFreed)
      attempt([&] {
        blockOn(setup, Collective::Finalize,
                [comm = comm,
                 end = hasFailed ? nccl.ncclCommAbort : nccl.ncclCommDestroy](
                    const Nccl &, Nccl::Comm *) { return end(comm); });
      });
  }

  bool canReduce(const Collective &collective) const override {
    return collective.type != kernels::Number::I16 &&
           !collective.comparesFloats();
  }

  void run(std::span<const Transfer> transfers, const Collective &named,
           Stream stream) override {
    Undo giveUp([&] { hasFailed = true; });
    setup.device.nccl()->enter();
    watchdog->watch(named, transfers.size() > 1, stream, [&] {
      const bool isGroup =
          transfers.size() > 1 || transfers[0].kind == Collective::AllToAll;
      int result = isGroup ? nccl.ncclGroupStart() : 0;
      for (const Transfer &one : transfers)
        if (result == 0)
          result = issue(one, stream);
      if (const int ofGroup = isGroup ? nccl.ncclGroupEnd() : 0; result == 0)
        result = ofGroup;
      withContext([&] { settle(result, named); },
                  [&] { return named.describe(); });
    });
  }

  std::unique_ptr<Carrier> split(int color, int key, Setup given) override {
    Nccl::Comm part = blockOn(
        setup, Collective::Split,
        [comm = comm, color, key](const Nccl &library, Nccl::Comm *made) {
          int result = library.ncclCommSplit(comm, std::max(color, -1), key,
                                             made, nullptr);
          while (result == Nccl::inProgress)
            library.ncclCommGetAsyncError(comm, &result);
          return result;
        });
    return part ? std::make_unique<NcclCarrier>(part, /*isOwn=*/true,
                                                std::move(given))
                : nullptr;
  }

private:
  /// The host may have made its communicator one that does not block.
  void settle(int result, const Collective &named) const {
    if (result == Nccl::inProgress)
      setup.patience.poll(named, [&] {
        if (hasFailed)
          fail(Failure::Communication, "it was given up");
        nccl.check(nccl.ncclCommGetAsyncError(comm, &result));
        return result != Nccl::inProgress;
      });
    nccl.check(result);
  }

  int issue(const Transfer &one, Stream stream) const {
    // By kernels::Number. Each integer's unsigned type follows it.
    constexpr int types[] = {0, -1, 2, 4, 6, 9, 7, 8};
    // By kernels::Reduction.
    constexpr int operations[] = {0, 1, 3, 2, 3, 2};
    constexpr int byte = 0;
    const int type = types[size_t(one.type)] +
                     (one.reduction >= int32_t(kernels::Reduction::UMin)),
              operation = operations[one.reduction];
    const size_t bytes = one.pieceBytes();
    switch (one.kind) {
    case Collective::AllReduce:
      return nccl.ncclAllReduce(one.from, one.to, one.count, type, operation,
                                comm, stream);
    case Collective::ReduceScatter:
      return nccl.ncclReduceScatter(one.from, one.to, one.count, type,
                                    operation, comm, stream);
    case Collective::AllGather:
      return nccl.ncclAllGather(one.from, one.to, bytes, byte, comm, stream);
    case Collective::Broadcast:
      return nccl.ncclBroadcast(one.from | one.to, one.from | one.to, bytes,
                                byte, one.peer, comm, stream);
    case Collective::Send:
      return nccl.ncclSend(one.from, bytes, byte, one.peer, comm, stream);
    case Collective::Receive:
      return nccl.ncclRecv(one.to, bytes, byte, one.peer, comm, stream);
    default:
      int result = 0;
      for (int peer = 0; peer < size && result == 0; ++peer) {
        result = nccl.ncclSend(one.from + peer * bytes, bytes, byte, peer, comm,
                               stream);
        if (result == 0)
          result = nccl.ncclRecv(one.to + peer * bytes, bytes, byte, peer, comm,
                                 stream);
      }
      return result;
    }
  }

  std::string problem() const {
    int result = 0;
    nccl.ncclCommGetAsyncError(comm, &result);
    return result == 0 || result == Nccl::inProgress ? ""
                                                     : nccl.explain(result);
  }

  void abort() {
    hasFailed = true;
    setup.device.nccl()->enter();
    isFreed = !nccl.ncclCommRevoke;
    if (isFreed)
      nccl.ncclCommAbort(comm);
    else
      nccl.ncclCommRevoke(comm, /*flags=*/0);
  }

  const Nccl &nccl = Nccl::of(setup.device);
  const Nccl::Comm comm;
  const bool isOwn;
  std::atomic<bool> hasFailed = false, isFreed = false;
  std::unique_ptr<Watchdog> watchdog;
};

} // namespace

void loadNccl(Device &device) { Nccl::of(device); }

NcclId newNcclId(Device &device) {
  const Nccl &nccl = Nccl::of(device);
  NcclId id{};
  nccl.check(nccl.ncclGetUniqueId(&id));
  return id;
}

std::unique_ptr<Carrier> joinNccl(const NcclId &id, int rank, int size,
                                  Carrier::Setup setup) {
  Nccl::Comm comm = blockOn(
      setup, Collective::Create, [=](const Nccl &nccl, Nccl::Comm *made) {
        return nccl.ncclCommInitRank(made, size, id, rank);
      });
  return std::make_unique<NcclCarrier>(comm, /*isOwn=*/true, std::move(setup));
}

int deviceOfNccl(Device &any, void *comm) {
  const Nccl &nccl = Nccl::of(any);
  int ordinal = 0;
  nccl.check(nccl.ncclCommCuDevice(comm, &ordinal));
  return ordinal;
}

std::unique_ptr<Carrier> borrowNccl(void *comm, Carrier::Setup setup) {
  return std::make_unique<NcclCarrier>(comm, /*isOwn=*/false, std::move(setup));
}

} // namespace mgpu::backend
