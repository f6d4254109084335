// The mpi dialect. Whether a memref is on the device shows only at run time, so
// every operation goes to the runtime, which passes host memory on to MPI.

#include "mgpu/Mpi.h"
#include "Transforms/Distribute/StandIns.h"
#include "Transforms/Distribute/Steps.h"

#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/DLTI/DLTI.h>
#include <mlir/Dialect/MPI/IR/MPI.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

using namespace mlir;

namespace mgpu::transforms::distribute {
namespace {

/// The operands have their new types, so the typed accessors cannot be used.
class MpiLowering : StandInBuilder {
public:
  explicit MpiLowering(Operation *op) : StandInBuilder(op), op(op) {}

  LogicalResult run() {
    for (Type type : op->getOperandTypes())
      if (isa<MemRefType>(type) && failed(checkElements(op, type)))
        return failure();
    if (auto reduce = dyn_cast<mpi::AllReduceOp>(op);
        reduce && failed(allReduce(reduce.getOp())))
      return failure();
    Value value = result();
    if (isa<mpi::SendOp, mpi::RecvOp>(op))
      hold(op->getOperand(0));
    SmallVector<Value> results;
    if (op->getNumResults() > (value ? 1 : 0))
      results.push_back(retval());
    if (value)
      results.push_back(value);
    replaceWith(results);
    return success();
  }

private:
  /// The one that is not a retval, if any.
  Value result() {
    const Type handle = getI64Type(), number = getI32Type();
    const OperandRange operands = op->getOperands();
    if (isa<mpi::CommWorldOp>(op))
      return world();
    if (isa<mpi::CommRankOp, mpi::CommSizeOp>(op))
      return onHost(isa<mpi::CommRankOp>(op) ? "mgpuCommRank" : "mgpuCommSize",
                    operands, number);
    if (isa<mpi::CommSplitOp>(op))
      return onStream(
          "mgpuMpiSplit",
          {operands[1], operands[2], integer(0, handle), operands[0]}, handle);
    if (isa<mpi::ISendOp, mpi::IRecvOp>(op))
      return outcome = start();
    if (isa<mpi::ErrorClassOp>(op))
      return operands[0];
    if (auto check = dyn_cast<mpi::RetvalCheckOp>(op))
      return make<arith::CmpIOp>(arith::CmpIPredicate::eq, operands[0],
                                 word(uint32_t(check.getErrclass())));
    if (isa<mpi::SendOp, mpi::RecvOp, mpi::Wait>(op))
      outcome = onStream("mgpuMpiWait",
                         isa<mpi::Wait>(op) ? operands[0] : start(), number);
    else if (isa<mpi::Barrier>(op))
      outcome = onStream("mgpuMpiBarrier", operands, number);
    else if (isa<mpi::InitOp>(op))
      outcome = world();
    else if (isa<mpi::FinalizeOp>(op))
      outcome = onHost("mgpuMpiFinalize", {}, number);
    return nullptr;
  }

  Value retval() {
    Value fine = word(uint32_t(mpi::MPI_ErrorClassEnum::MPI_SUCCESS));
    if (!outcome)
      return fine;
    return make<arith::SelectOp>(
        make<arith::CmpIOp>(arith::CmpIPredicate::ne, outcome,
                            integer(0, outcome.getType())),
        fine, word(uint32_t(mpi::MPI_ErrorClassEnum::MPI_ERR_OTHER)));
  }

  Value start() {
    Value memref = op->getOperand(0), tag = op->getOperand(1),
          peer = op->getOperand(2);
    // MPICH has the numbers of any rank and of nobody the other way round.
    if (FailureOr<Attribute> library = dlti::query(op, {"MPI:Implementation"});
        succeeded(library) &&
        library.value_or(nullptr) == getStringAttr("MPICH"))
      peer = make<arith::SelectOp>(
          make<arith::CmpIOp>(arith::CmpIPredicate::slt, peer, word(0)),
          make<arith::XOrIOp>(peer, word(1)), peer);
    return onStream(
        isa<mpi::SendOp, mpi::ISendOp>(op) ? "mgpuMpiIsend" : "mgpuMpiIrecv",
        {memref, typeOf(memref), peer, tag, op->getOperand(3)}, getI64Type());
  }

  LogicalResult allReduce(mpi::MPI_ReductionOpEnum given) {
    static_assert(int(mpi::MPI_ReductionOpEnum::MPI_MAX) == 1 &&
                  int(mpi::MPI_ReductionOpEnum::MPI_BXOR) == 10);
    constexpr int32_t reductions[] = {
        MGPU_REDUCE_MAX, MGPU_REDUCE_MIN, MGPU_REDUCE_ADD, MGPU_REDUCE_MULTIPLY,
        MGPU_MPI_LAND,   MGPU_MPI_BAND,   MGPU_MPI_LOR,    MGPU_MPI_BOR,
        MGPU_MPI_LXOR,   MGPU_MPI_BXOR};
    Value source = op->getOperand(0), destination = op->getOperand(1);
    if (size_t(given) - 1 >= std::size(reductions))
      return op->emitOpError("cannot reduce numbers with ")
             << stringifyEnum(given);
    if (getElementTypeOrSelf(source) != getElementTypeOrSelf(destination))
      return op->emitOpError("needs two memrefs of one element type");
    int32_t reduction = reductions[size_t(given) - 1];
    if (failed(checkReduction(op, source.getType(), reduction)))
      return failure();
    outcome = onStream("mgpuMpiAllReduce",
                       {destination, source, typeOf(source), word(reduction),
                        op->getOperand(2)},
                       getI32Type());
    return success();
  }

  Operation *op;
  /// 0 after a failure. Null if nothing tells.
  Value outcome;
};

/// Bufferization would let a later update of the tensor change the message.
void takeFromCopy(bufferization::ToBufferOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getTensor().getType());
  if (type && memref::CastOp::areCastCompatible(
                  bufferization::getMemRefTypeWithStaticIdentityLayout(type),
                  op.getType()))
    op.getTensorMutable().assign(Builder(op).make<bufferization::AllocTensorOp>(
        type, ValueRange(), op.getTensor()));
}

LogicalResult holdTensorsUntilWaits(ModuleOp program) {
  offload::Origins origins(program);
  llvm::SetVector<bufferization::ToBufferOp> sent;
  WalkResult result = program.walk([&](Operation *start) -> WalkResult {
    if (!isa<mpi::ISendOp, mpi::IRecvOp>(start))
      return success();
    Value memref = start->getOperand(0), request = start->getResults().back();
    bool isOfTensor = false;
    for (Value root : origins.of(memref))
      if (auto buffer = root.getDefiningOp<bufferization::ToBufferOp>()) {
        isOfTensor = true;
        if (isa<mpi::ISendOp>(start))
          sent.insert(buffer);
      }
    if (!isOfTensor)
      return success();
    if (request.use_empty() ||
        !llvm::all_of(request.getUsers(), llvm::IsaPred<mpi::Wait>))
      return start->emitOpError(
          "uses a tensor's buffer, which could be freed first; give its "
          "request straight to mpi.wait, or copy the tensor to a memref");
    for (Operation *wait : request.getUsers()) {
      StandInBuilder builder(wait);
      builder.setInsertionPointAfter(wait);
      builder.hold(memref);
    }
    return success();
  });
  llvm::for_each(sent, takeFromCopy);
  return failure(result.wasInterrupted());
}

} // namespace

LogicalResult lowerMpi(ModuleOp program) {
  if (failed(holdTensorsUntilWaits(program)))
    return failure();
  AttrTypeReplacer replacer;
  replacer.addReplacement([](Type type) -> std::optional<Type> {
    if (!isa<mpi::CommType, mpi::RequestType, mpi::RetvalType>(type))
      return std::nullopt;
    return IntegerType::get(type.getContext(),
                            isa<mpi::RetvalType>(type) ? 32 : 64);
  });
  replacer.recursivelyReplaceElementsIn(program, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  return failure(program
                     .walk([](Operation *op) -> WalkResult {
                       return isa_and_present<mpi::MPIDialect>(op->getDialect())
                                  ? MpiLowering(op).run()
                                  : success();
                     })
                     .wasInterrupted());
}

} // namespace mgpu::transforms::distribute
