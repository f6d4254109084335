#include "Backend/Comm/Mpi.h"

#include "Backend/MpiLibrary.h"
#include "Support/Mutex.h"

#include <cstring>
#include <memory>
#include <utility>

namespace mgpu::backend::mpi {
namespace {

/// As Open MPI names it, and as MPICH numbers it.
struct Constant {
  const char *symbol;
  Handle number;
};

constexpr Constant commWorld{"ompi_mpi_comm_world", 0x44000000},
    commSelf{"ompi_mpi_comm_self", 0x44000001},
    commNull{"ompi_mpi_comm_null", 0x04000000},
    errorsReturn{"ompi_mpi_errors_return", 0x54000001},
    byteType{"ompi_mpi_byte", 0x4c00010d};
/// By kernels::Number. Floats of 16 bits are only moved.
constexpr Constant types[] = {
    {"ompi_mpi_int8_t", 0x4c000137},  {"ompi_mpi_int16_t", 0x4c000238},
    {"ompi_mpi_int32_t", 0x4c000439}, {"ompi_mpi_int64_t", 0x4c00083a},
    {"ompi_mpi_int16_t", 0x4c000238}, {"ompi_mpi_int16_t", 0x4c000238},
    {"ompi_mpi_float", 0x4c00040a},   {"ompi_mpi_double", 0x4c00080b}};
/// By Collective::reduction. Unsigned ones never come here.
constexpr Constant operations[] = {{"ompi_mpi_op_sum", 0x58000003},
                                   {"ompi_mpi_op_prod", 0x58000004},
                                   {"ompi_mpi_op_min", 0x58000002},
                                   {"ompi_mpi_op_max", 0x58000001},
                                   {},
                                   {},
                                   {"ompi_mpi_op_land", 0x58000005},
                                   {"ompi_mpi_op_band", 0x58000006},
                                   {"ompi_mpi_op_lor", 0x58000007},
                                   {"ompi_mpi_op_bor", 0x58000008},
                                   {"ompi_mpi_op_lxor", 0x58000009},
                                   {"ompi_mpi_op_bxor", 0x5800000a}};

constexpr int threadMultiple = 3, undefinedColor = -32766;

/// Room for an MPI_Status.
struct alignas(8) RawStatus {
  int words[8];
};

std::atomic<bool> isLoaded = false, wasStartedHere = false, hasEnded = false;

// Not through the library's handle: a program that names one of Open MPI's
// objects holds the copy that counts.
void *symbol(const char *name) {
  void *found = dlsym(RTLD_DEFAULT, name);
  if (!found)
    fail(Failure::Unavailable, "MPI lacks ", name, "; install a newer version");
  return found;
}

bool isOpenMpi() {
  static const bool answer = [] {
    libraries::loadMpi();
    isLoaded = true;
    return dlsym(RTLD_DEFAULT, commWorld.symbol) != nullptr;
  }();
  return answer;
}

Handle handleOf(const Constant &constant) {
  return isOpenMpi() ? addressOf(symbol(constant.symbol)) : constant.number;
}

template <const auto &Table>
Handle handleAt(size_t index) {
  static const auto handles = [] {
    std::array<Handle, std::size(Table)> all{};
    for (size_t i = 0; i < all.size(); ++i)
      all[i] = Table[i].symbol ? handleOf(Table[i]) : 0;
    return all;
  }();
  return handles[index];
}

Handle bytes() {
  static const Handle handle = handleOf(byteType);
  return handle;
}

void check(int code, const char *function) {
  if (code == 0)
    return;
  char text[1024] = {};
  int length = 0;
  reinterpret_cast<int (*)(int, char *, int *)>(symbol("MPI_Error_string"))(
      code, text, &length);
  fail(Failure::Communication, function, " failed: ", text);
}

/// The arguments have the very types that the function takes.
#define MGPU_MPI_CALL(name, ...)                                               \
  [](auto... arguments) {                                                      \
    static const auto function =                                               \
        reinterpret_cast<int (*)(decltype(arguments)...)>(symbol(#name));      \
    check(function(arguments...), #name);                                      \
  }(__VA_ARGS__)

int sourceIn(const RawStatus &status) {
  return status.words[isOpenMpi() ? 0 : 2];
}

int nativeSource(int peer) {
  return peer == Comm::any && !isOpenMpi() ? -2 : peer;
}

/// What the first of those variables says, as a launcher has set it.
std::optional<int> fromLauncher(std::initializer_list<const char *> names) {
  for (const char *name : names)
    if (const char *value = std::getenv(name); value && *value)
      return int(std::strtol(value, nullptr, 10));
  return std::nullopt;
}

std::optional<int> launchersRank() {
  return fromLauncher(
      {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"});
}

void startMpi(const Patience &patience) {
  // Or else a process with no launcher starts a daemon, and that needs ssh.
  if (!launchersRank())
    setenv("OMPI_MCA_ess_singleton_isolated", "1", /*overwrite=*/0);

  patience.block({Collective::Create}, [] {
    int provided = 0;
    MGPU_MPI_CALL(MPI_Init_thread, nullptr, nullptr, threadMultiple, &provided);
  });
  wasStartedHere = true;
}

/// Each process would otherwise run the whole program, and say nothing.
void requireOneJob(const Comm &world) {
  const int started = fromLauncher({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                    "WORLD_SIZE", "SLURM_STEP_NUM_TASKS"})
                          .value_or(1);
  if (started > 1 && world.size() == 1)
    fail(Failure::Unavailable, "the launcher has started ", started,
         " processes, but no job of the MPI in ", libraries::loadMpi(),
         "; use that MPI's mpirun, or srun --mpi=pmix");
}

Comm withErrorsReturned(Handle handle) {
  MGPU_MPI_CALL(MPI_Comm_set_errhandler, handle, handleOf(errorsReturn));
  return {handle};
}

} // namespace

std::optional<Request::Status> Request::test() {
  int isDone = 0;
  RawStatus status{};
  MGPU_MPI_CALL(MPI_Test, &handle, &isDone, &status);
  if (!isDone)
    return std::nullopt;
  handle = 0;
  int64_t count = 0;
  MGPU_MPI_CALL(MPI_Get_elements_x, &status, bytes(), &count);
  return Status{sourceIn(status), size_t(count)};
}

void Request::cancel() {
  if (isOpen())
    MGPU_MPI_CALL(MPI_Cancel, &handle);
}

Comm Comm::world(const Patience &patience) {
  const Comm world{handleOf(commWorld)};
  static Mutex startMutex;
  Lock lock(startMutex);
  int hasStarted = 0;
  MGPU_MPI_CALL(MPI_Initialized, &hasStarted);
  static bool wasTried = false;
  if (!hasStarted && !std::exchange(wasTried, true))
    startMpi(patience);
  if (!isRunning())
    fail(Failure::Unavailable, "MPI has been finalized or has failed to start, "
                               "and cannot start again");
  requireOneJob(world);
  return world;
}

Comm Comm::at(const void *address) {
  Comm comm;
  std::memcpy(&comm.handle, address,
              isOpenMpi() ? sizeof(Handle) : sizeof(int));
  if (!isRunning())
    refuse("MPI is not running; call MPI_Init first");
  if (comm.handle == 0 || comm.handle == handleOf(commNull))
    refuse("the MPI_Comm is MPI_COMM_NULL");
  int isInter = 0;
  MGPU_MPI_CALL(MPI_Comm_test_inter, comm.handle, &isInter);
  if (isInter)
    refuse("the MPI_Comm is an intercommunicator; merge it first");
  return comm;
}

int Comm::rank() const {
  int rank = 0;
  MGPU_MPI_CALL(MPI_Comm_rank, handle, &rank);
  return rank;
}

int Comm::size() const {
  int size = 0;
  MGPU_MPI_CALL(MPI_Comm_size, handle, &size);
  return size;
}

Comm Comm::duplicate(const Patience &patience) const {
  // MPI keeps its address past a time-out.
  auto *made = new Handle(0);
  Request request;
  MGPU_MPI_CALL(MPI_Comm_idup, handle, made, &request.handle);
  patience.poll({Collective::Create}, [&] { return bool(request.test()); });
  return withErrorsReturned(*std::unique_ptr<Handle>(made));
}

std::optional<Comm> Comm::split(int color, int key) const {
  Handle made = 0;
  MGPU_MPI_CALL(MPI_Comm_split, handle, color < 0 ? undefinedColor : color, key,
                &made);
  return color < 0 ? std::nullopt : std::optional(withErrorsReturned(made));
}

Comm Comm::subset(std::span<const int> members, int tag) const {
  Handle all = 0, chosen = 0, made = 0;
  MGPU_MPI_CALL(MPI_Comm_group, handle, &all);
  MGPU_MPI_CALL(MPI_Group_incl, all, int(members.size()), members.data(),
                &chosen);
  MGPU_MPI_CALL(MPI_Comm_create_group, handle, chosen, tag, &made);
  for (Handle *group : {&all, &chosen})
    MGPU_MPI_CALL(MPI_Group_free, group);
  return withErrorsReturned(made);
}

void Comm::free() {
  if (isRunning())
    MGPU_MPI_CALL(MPI_Comm_free, &handle);
}

Request Comm::start(const Transfer &transfer, int tag) const {
  if (hasEnded)
    fail(Failure::Communication,
         "no communication can come after MPI_Finalize");
  void *to = pointerTo(transfer.to), *from = pointerTo(transfer.from);
  const int count = int(transfer.count), peer = nativeSource(transfer.peer);
  const Handle type = handleAt<types>(size_t(transfer.type)),
               operation = handleAt<operations>(transfer.reduction);
  Request request;
  Handle *made = &request.handle;
  switch (transfer.kind) {
  case Collective::AllReduce:
    MGPU_MPI_CALL(MPI_Iallreduce, from, to, count, type, operation, handle,
                  made);
    break;
  case Collective::ReduceScatter:
    MGPU_MPI_CALL(MPI_Ireduce_scatter_block, from, to, count, type, operation,
                  handle, made);
    break;
  case Collective::AllGather:
    MGPU_MPI_CALL(MPI_Iallgather, from, count, type, to, count, type, handle,
                  made);
    break;
  case Collective::AllToAll:
    MGPU_MPI_CALL(MPI_Ialltoall, from, count, type, to, count, type, handle,
                  made);
    break;
  case Collective::Broadcast:
    MGPU_MPI_CALL(MPI_Ibcast, from ? from : to, count, type, peer, handle,
                  made);
    break;
  case Collective::Send:
    MGPU_MPI_CALL(MPI_Isend, from, count, type, peer, tag, handle, made);
    break;
  default:
    MGPU_MPI_CALL(MPI_Irecv, to, count, type, peer, tag, handle, made);
  }
  return request;
}

Request Comm::startSynchronousSend(const Transfer &transfer, int tag) const {
  Request request;
  MGPU_MPI_CALL(MPI_Issend, pointerTo(transfer.from), int(transfer.count),
                handleAt<types>(size_t(transfer.type)), transfer.peer, tag,
                handle, &request.handle);
  return request;
}

void Comm::send(const void *data, size_t size, int peer, int tag) const {
  MGPU_MPI_CALL(MPI_Send, data, int(size), bytes(), peer, tag, handle);
}

std::optional<int> Comm::tryReceive(void *data, size_t size, int tag) const {
  int hasArrived = 0;
  RawStatus status{};
  MGPU_MPI_CALL(MPI_Iprobe, nativeSource(any), tag, handle, &hasArrived,
                &status);
  if (!hasArrived)
    return std::nullopt;
  MGPU_MPI_CALL(MPI_Recv, data, int(size), bytes(), sourceIn(status), tag,
                handle, &status);
  return sourceIn(status);
}

/// Some releases saturate sums of 8 and 16 bits, or compare unsigned numbers as
/// signed.
bool canReduce(const Collective &collective) {
  return bytesOf(collective.type) >= 4 && !collective.comparesFloats() &&
         collective.reduction < int32_t(kernels::Reduction::UMin);
}

void checkLimit(const Collective &collective) {
  if (collective.count > INT32_MAX)
    refuse(collective.describe(), " is past MPI's limit of ", INT32_MAX,
           " elements");
}

bool isRunning() {
  int hasStarted = 0, isFinalized = 0;
  if (isLoaded) {
    MGPU_MPI_CALL(MPI_Initialized, &hasStarted);
    MGPU_MPI_CALL(MPI_Finalized, &isFinalized);
  }
  return hasStarted && !isFinalized;
}

bool servesThreads() {
  int provided = 0;
  MGPU_MPI_CALL(MPI_Query_thread, &provided);
  return provided == threadMultiple;
}

bool isOurs() { return wasStartedHere && isRunning(); }

void finalize(const Patience &patience) {
  patience.block({Collective::Finalize}, [] { MGPU_MPI_CALL(MPI_Finalize); });
}

/// MPI's end begins by deleting the attributes of MPI_COMM_SELF.
void beforeFinalize(void (*drain)()) {
  int (*onCopy)(Handle, int, void *, void *, void *,
                int *) = [](Handle, int, void *, void *, void *, int *copies) {
    return *copies = 0;
  };
  int (*onDelete)(Handle, int, void (*)(),
                  void *) = [](Handle, int, void (*given)(), void *) {
    given();
    hasEnded = true;
    return 0;
  };
  int key = 0;
  MGPU_MPI_CALL(MPI_Comm_create_keyval, onCopy, onDelete, &key, nullptr);
  MGPU_MPI_CALL(MPI_Comm_set_attr, handleOf(commSelf), key, drain);
}

int worldRank() {
  static const Comm world{handleOf(commWorld)};
  return isRunning() ? world.rank() : launchersRank().value_or(0);
}

} // namespace mgpu::backend::mpi
