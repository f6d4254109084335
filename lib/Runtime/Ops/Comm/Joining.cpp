#include "Runtime/Ops/Comm/Joining.h"

#include "Support/Undo.h"

#include <cstring>
#include <random>
#include <utility>

namespace mgpu::comm {
namespace {

struct MpiId {
  static constexpr std::array<char, 8> mark = {"mgpuMPI"};

  std::array<char, 8> start = mark;
  /// The rank in MPI's world that has made it, and the tag that it listens to.
  int host, tag;
};

/// Moves items of the host's. Gives the `expected` ones that arrive.
template <typename Item>
std::vector<Item> moveItems(const mpi::Comm &ranks, Collective::Kind kind,
                            int peer, std::vector<Item> given, size_t expected,
                            const backend::Patience &patience, int tag = 0) {
  const size_t count = given.size();
  auto items = std::make_unique<std::vector<Item>>(std::move(given));
  items->resize(count + expected);
  Undo leaveToMpi([&] { std::ignore = items.release(); });
  mpi::Request request =
      ranks.start({{kind, kernels::Number::I8, 0, peer,
                    int64_t((count ? count : expected) * sizeof(Item))},
                   addressOf(items->data() + count),
                   addressOf(items->data())},
                  tag);
  patience.poll({Collective::Create}, [&] { return bool(request.test()); });
  return {items->begin() + count, items->end()};
}

template <typename Item>
std::vector<Item> gatherAll(const mpi::Comm &ranks, const Item &own,
                            const backend::Patience &patience) {
  return moveItems<Item>(ranks, Collective::AllGather, 0, {own}, ranks.size(),
                         patience);
}

} // namespace

backend::NcclId makeId(backend::Device &device) {
  if (attempt([&] { backend::loadNccl(device); }))
    return backend::newNcclId(device);
  // Every MPI has these tags, and few programs use them.
  static std::atomic<int> count = 0;
  const MpiId made{.host = mpi::worldRank(),
                   .tag = 32767 - 2 * (count++ % 256)};
  backend::NcclId id{};
  std::memcpy(id.data(), &made, sizeof made);
  return id;
}

std::optional<mpi::Comm> joinByMpi(const backend::NcclId &id, int rank,
                                   int size,
                                   const backend::Patience &patience) {
  MpiId read{};
  std::memcpy(static_cast<void *>(&read), id.data(), sizeof read);
  if (read.start != MpiId::mark)
    return std::nullopt;
  const mpi::Comm world = mpi::Comm::world(patience);
  if (size > world.size() || read.host >= world.size())
    fail(Failure::Unavailable, "without NCCL, ", size,
         " ranks need a job of MPI's, and this one has ", world.size(),
         "; start them with mpirun");
  using Pair = std::array<int, 2>;
  std::vector<int> members(size, -1);
  members[rank] = world.rank();
  if (world.rank() != read.host) {
    moveItems<Pair>(world, Collective::Send, read.host, {{rank, world.rank()}},
                    0, patience, read.tag);
    members = moveItems<int>(world, Collective::Receive, read.host, {}, size,
                             patience, read.tag - 1);
    return world.subset(members, read.tag);
  }
  for (int heard = 1; heard < size; ++heard) {
    auto [wanted, source] =
        moveItems<Pair>(world, Collective::Receive, mpi::Comm::any, {}, 1,
                        patience, read.tag)[0];
    if (wanted < 0 || wanted >= size ||
        std::exchange(members[wanted], source) != -1)
      fail(Failure::Communication, "two processes ask for rank ", wanted,
           ", or disagree on the size");
  }
  for (int member : members)
    if (member != read.host)
      moveItems<int>(world, Collective::Send, member, members, 0, patience,
                     read.tag - 1);
  return world.subset(members, read.tag);
}

std::array<uint64_t, 2> agreeOnSecret(const mpi::Comm &ranks,
                                      const backend::Patience &patience) {
  std::random_device source;
  std::uniform_int_distribution<uint64_t> any;
  return gatherAll(ranks, std::array{any(source), any(source)}, patience)[0];
}

std::unique_ptr<backend::Carrier> tryNccl(const mpi::Comm &ranks,
                                          backend::Carrier::Setup setup,
                                          std::string &whyNot) {
  const backend::Patience patience = setup.patience;
  backend::NcclId id{};
  std::unique_ptr<backend::Carrier> carrier;
  auto allManage = [&](absl::FunctionRef<void()> step) {
    try {
      step();
    } catch (const Error &error) {
      whyNot = error.what();
    }
    const std::vector<char> failed =
        gatherAll<char>(ranks, !whyNot.empty(), patience);
    const auto first = std::ranges::find(failed, 1);
    if (first != failed.end() && whyNot.empty())
      whyNot = concat("rank ", first - failed.begin(), " cannot use NCCL");
    return whyNot.empty();
  };
  if (!allManage([&] {
        backend::loadNccl(setup.device);
        if (ranks.rank() == 0)
          id = backend::newNcclId(setup.device);
      }))
    return nullptr;
  id = gatherAll(ranks, id, patience)[0];
  return allManage([&] {
    carrier =
        backend::joinNccl(id, ranks.rank(), ranks.size(), std::move(setup));
  })
             ? std::move(carrier)
             : nullptr;
}

} // namespace mgpu::comm
