// The shard dialect's collectives and indices. MLIR 22 lowers only an
// all-reduce and a halo's update, and both through host memory.

#include "Transforms/Distribute/Grid.h"
#include "Transforms/Distribute/Steps.h"
#include "mgpu/Mpi.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/Utils/Utils.h>
#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/Linalg/Utils/Utils.h>
#include <mlir/Dialect/MPI/IR/MPI.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Shard/IR/ShardDialect.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;
using namespace mlir::shard;

namespace mgpu::transforms::distribute {
namespace {

class ShardLowering : StandInBuilder {
public:
  ShardLowering(Operation *op, GridOp declared, bool hasOpenRequests)
      : StandInBuilder(op), op(op), grid(*this, declared),
        hasOpenRequests(hasOpenRequests) {
    if (auto given = op->getAttrOfType<DenseI16ArrayAttr>("grid_axes"))
      axes = given.asArrayRef();
  }

  LogicalResult run() {
    SmallVector<Value> results =
        llvm::TypeSwitch<Operation *, SmallVector<Value>>(op)
            .Case([&](GridShapeOp query) {
              return pick(grid.sizes, query.getAxes());
            })
            .Case([&](ProcessMultiIndexOp query) {
              return pick(grid.coordinates, query.getAxes());
            })
            .Case([&](NeighborsLinearIndicesOp query) {
              return neighbours(query.getSplitAxes(), query.getDevice());
            })
            .Default([&](Operation *) { return SmallVector{result()}; });
    if (llvm::is_contained(results, nullptr))
      return failure();
    replaceWith(results);
    return success();
  }

private:
  /// Null if it has failed.
  Value result() {
    if (isa<ProcessLinearIndexOp>(op))
      return grid.rank;
    Value input = op->getOperand(0);
    if (!isa<AllSliceOp>(op) &&
        failed(checkElements(op, op->getResultTypes()[0])))
      return nullptr;
    auto axis = [&](StringRef name) {
      return op->getAttrOfType<IntegerAttr>(name).getInt();
    };
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case<AllReduceOp, ReduceOp>(
            [&](auto one) { return reduce(input, one.getReduction(), noAxis); })
        .Case([&](ReduceScatterOp one) {
          return reduce(input, one.getReduction(), axis("scatter_axis"));
        })
        .Case<AllGatherOp, GatherOp>([&](auto) {
          return collect("mgpuCommAllGather", input, noAxis,
                         axis("gather_axis"));
        })
        .Case([&](AllToAllOp) {
          return collect("mgpuCommAllToAll", input, axis("split_axis"),
                         axis("concat_axis"));
        })
        .Case([&](AllSliceOp) { return slice(input, axis("slice_axis")); })
        .Case([&](BroadcastOp one) {
          return broadcast(input, member(one.getRoot(), one.getRootDynamic()));
        })
        .Case([&](ScatterOp one) {
          return slice(
              broadcast(input, member(one.getRoot(), one.getRootDynamic())),
              axis("scatter_axis"));
        })
        .Case([&](shard::SendOp one) {
          pass(/*isSend=*/true, readable(input),
               peerAt(
                   member(one.getDestination(), one.getDestinationDynamic())));
          return input;
        })
        .Case([&](shard::RecvOp one) -> Value {
          if (!one.getSourceAttr())
            return op->emitOpError("needs a source"), nullptr;
          return update(input, [&](Value memref) {
            pass(/*isSend=*/false, memref,
                 peerAt(member(one.getSourceAttr(), one.getSourceDynamic())));
          });
        })
        .Case([&](ShiftOp one) { return shift(one); })
        .Case([&](UpdateHaloOp one) {
          return update(input, [&](Value memref) { updateHalos(one, memref); });
        });
  }

  static constexpr int64_t noAxis = -1;

  static SmallVector<Value> pick(ValueRange all, Grid::Axes chosen) {
    return chosen.empty() ? SmallVector<Value>(all)
                          : llvm::map_to_vector(chosen, [&](int16_t axis) {
                              return all[axis];
                            });
  }
  void require(Value one, arith::CmpIPredicate how, Value other,
               StringRef message) {
    cf::AssertOp::create(*this, make<arith::CmpIOp>(how, one, other), message);
  }

  SmallVector<Value> neighbours(Grid::Axes along, ValueRange place) {
    Value own = grid.indexIn(along, pick(place, along));
    return {grid.rankAt(along, make<arith::SubIOp>(own, index(1)), place),
            grid.rankAt(along, make<arith::AddIOp>(own, index(1)), place)};
  }

  /// The index in the group of a root or a peer.
  Value member(ArrayRef<int64_t> fixed, ValueRange others) {
    SmallVector<Value> place = getValueOrCreateConstantIndexOp(
        *this, getLoc(), getMixedValues(fixed, others, *this));
    for (auto [coordinate, axis] : llvm::zip(place, axes))
      require(coordinate, arith::CmpIPredicate::ult, grid.sizes[axis],
              "the rank that is named lies outside the grid");
    return grid.indexIn(axes, place);
  }
  Value peerAt(Value member) { return grid.rankAt(axes, member); }

  /// A message that is under way could otherwise need a rank that waits here.
  Value commOf(Grid::Axes along) {
    Value comm = grid.commOf(along);
    if (hasOpenRequests)
      onStream("mgpuMpiBarrier", comm, getI32Type());
    return comm;
  }

  SmallVector<Value> sizesOf(Value shaped) {
    return llvm::map_to_vector(
        llvm::seq(cast<ShapedType>(shaped.getType()).getRank()),
        [&](int64_t i) {
          return linalg::createOrFoldDimOp(*this, getLoc(), shaped, i);
        });
  }
  Value share(Value size) {
    Value ranks = grid.sizeOf(axes);
    require(make<arith::RemUIOp>(size, ranks), arith::CmpIPredicate::eq,
            index(0), "the size cannot be split evenly among the ranks");
    return make<arith::DivUIOp>(size, ranks);
  }
  /// Makes the sizes that the result's type has constants.
  SmallVector<OpFoldResult> fitToResult(ValueRange sizes) {
    SmallVector<OpFoldResult> fitted;
    for (auto [size, fixed] : llvm::zip(
             sizes, cast<ShapedType>(op->getResultTypes()[0]).getShape())) {
      fitted.push_back(ShapedType::isStatic(fixed)
                           ? OpFoldResult(getIndexAttr(fixed))
                           : size);
      if (ShapedType::isStatic(fixed))
        require(size, arith::CmpIPredicate::eq, index(fixed),
                "the result's size does not suit the number of ranks");
    }
    return fitted;
  }

  Value bufferOf(Value tensor, bool isReadOnly) {
    auto type = cast<RankedTensorType>(tensor.getType());
    auto buffer = bufferization::ToBufferOp::create(
        *this,
        isReadOnly ? bufferization::getMemRefTypeWithFullyDynamicLayout(type)
                   : bufferization::getMemRefTypeWithStaticIdentityLayout(type),
        tensor, isReadOnly);
    buffer->setAttr(offload::deviceMark, getUnitAttr());
    return buffer;
  }
  Value readable(Value shaped) {
    return isTensor(shaped.getType()) ? bufferOf(shaped, /*isReadOnly=*/true)
                                      : shaped;
  }
  /// The tensor is a new one, which bufferization lets nothing else share.
  Value write(Value tensor, function_ref<void(Value)> fill) {
    Value memref = bufferOf(tensor, /*isReadOnly=*/false);
    fill(memref);
    return make<bufferization::ToTensorOp>(
        tensor.getType(), memref, /*restrict=*/true, /*writable=*/true);
  }
  Value update(Value shaped, function_ref<void(Value)> change) {
    if (auto type = dyn_cast<RankedTensorType>(shaped.getType()))
      return write(
          make<bufferization::AllocTensorOp>(type, ValueRange(), shaped),
          change);
    change(shaped);
    return shaped;
  }
  /// A memref is on the device if the input is, and the program's to free.
  Value produce(ValueRange sizes, Type element,
                function_ref<void(Value)> fill) {
    const Type type = cast<ShapedType>(op->getResultTypes()[0]).clone(element);
    SmallVector<Value> dynamic =
        decomposeMixedValues(fitToResult(sizes)).second;
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      return write(make<bufferization::AllocTensorOp>(tensor, dynamic), fill);
    auto dense = MemRefType::get(cast<ShapedType>(type).getShape(), element);
    Value memref = offload::Origins(op->getParentOfType<ModuleOp>())
                           .onDevice(op->getOperand(0))
                       ? make<gpu::AllocOp>(dense, Type(), ValueRange(),
                                            dynamic, ValueRange())
                       : make<memref::AllocOp>(dense, dynamic);
    fill(memref);
    return createOrFold<memref::CastOp>(type, memref);
  }

  Value slice(Value tensor, int64_t axis) {
    SmallVector<Value> sizes = sizesOf(tensor);
    sizes[axis] = share(sizes[axis]);
    // So the whole is never allocated.
    if (tensor.getDefiningOp<tensor::EmptyOp>())
      return make<tensor::EmptyOp>(fitToResult(sizes),
                                   getElementTypeOrSelf(tensor));
    SmallVector<OpFoldResult> offsets(sizes.size(), getIndexAttr(0)),
        strides(sizes.size(), getIndexAttr(1));
    offsets[axis] = make<arith::MulIOp>(grid.indexIn(axes), sizes[axis]);
    return make<tensor::ExtractSliceOp>(tensor, offsets, fitToResult(sizes),
                                        strides);
  }

  /// The source is cut along one axis, and the result joined along another.
  Value collect(StringRef name, Value input, int64_t cut, int64_t joined,
                Value reduction = nullptr) {
    SmallVector<Value> sizes = sizesOf(input);
    if (cut != noAxis)
      sizes[cut] = share(sizes[cut]);
    if (joined != noAxis)
      sizes[joined] = make<arith::MulIOp>(sizes[joined], grid.sizeOf(axes));
    Value comm = commOf(axes);
    return produce(sizes, getElementTypeOrSelf(input), [&](Value memref) {
      SmallVector<Value> arguments = {memref, readable(input), typeOf(memref),
                                      reduction, comm};
      llvm::erase(arguments, nullptr);
      onStream(name, arguments,
               name.starts_with("mgpuMpi") ? getI32Type() : Type(),
               {joined, cut});
    });
  }

  /// Gives a tensor of what `map` makes of each element.
  Value mapElements(Value tensor, Type element,
                    function_ref<Value(Builder &, Value)> map) {
    Value empty = make<tensor::EmptyOp>(
        tensor::getMixedSizes(*this, getLoc(), tensor), element);
    return make<linalg::MapOp>(
        tensor, empty,
        [&](OpBuilder &inside, Location place, ValueRange values) {
          auto end = linalg::YieldOp::create(inside, place, values[0]);
          Builder body(end);
          end.setOperand(0, map(body, values[0]));
        });
  }

  Value reduce(Value input, ReductionKind kind, int64_t axis) {
    const Type type = op->getResultTypes()[0],
               element = getElementTypeOrSelf(type);
    static_assert(int(ReductionKind::Sum) == 1 &&
                  int(ReductionKind::BitwiseXor) == 8);
    constexpr int32_t reductions[] = {
        MGPU_REDUCE_ADD, MGPU_REDUCE_MAX, MGPU_REDUCE_MIN, MGPU_REDUCE_MULTIPLY,
        MGPU_REDUCE_ADD, MGPU_MPI_BAND,   MGPU_MPI_BOR,    MGPU_MPI_BXOR};
    const bool converts = element != getElementTypeOrSelf(input),
               averages = kind == ReductionKind::Average;
    auto isPlain = [](Type one) {
      return isTensor(one) &&
             getElementTypeOrSelf(one).isSignlessIntOrIndexOrFloat();
    };
    if (const char *problem =
            kind == ReductionKind::Generic ? "cannot have a generic reduction"
            : averages && !(isTensor(type) && isa<FloatType>(element))
                ? "can average only tensors of floats"
            : converts && !(isPlain(type) && isPlain(input.getType()))
                ? "can convert only tensors of floats and signless integers"
                : nullptr)
      return op->emitOpError(problem), nullptr;
    int32_t reduction = reductions[size_t(kind) - 1];
    if (failed(checkReduction(op, type, reduction)))
      return nullptr;
    // A sum of f16 overflows long before their average does.
    const Type carried = averages && element.isF16() ? getF32Type() : element;
    if (carried != getElementTypeOrSelf(input))
      input = mapElements(input, carried, [&](Builder &body, Value number) {
        return convertScalarToDtype(
            body, getLoc(), number, carried,
            /*isUnsignedCast=*/number.getType().isInteger(1));
      });
    if (reduction >= MGPU_MPI_LAND && axis != noAxis)
      return slice(update(input,
                          [&](Value memref) {
                            onStream("mgpuMpiAllReduce",
                                     {memref, memref, typeOf(memref),
                                      word(reduction), commOf(axes)},
                                     getI32Type());
                          }),
                   axis);
    Value whole = collect(reduction >= MGPU_MPI_LAND ? "mgpuMpiAllReduce"
                          : axis == noAxis           ? "mgpuCommAllReduce"
                                                     : "mgpuCommReduceScatter",
                          input, axis, noAxis, word(reduction));
    if (!averages)
      return whole;
    Value ranks = make<arith::SIToFPOp>(carried, narrow(grid.sizeOf(axes)));
    return mapElements(whole, element, [&](Builder &body, Value sum) {
      return convertScalarToDtype(body, getLoc(),
                                  body.make<arith::DivFOp>(sum, ranks), element,
                                  /*isUnsignedCast=*/false);
    });
  }

  Value broadcast(Value input, Value root) {
    return update(input, [&](Value memref) {
      onStream("mgpuCommBroadcast",
               {memref, typeOf(memref), narrow(root), commOf(axes)});
    });
  }

  /// Only two ranks come here, so a wait for a message stands in for a barrier.
  void pass(bool isSend, Value memref, Value peer) {
    Value type = typeOf(memref);
    if (hasOpenRequests) {
      onStream("mgpuMpiWait",
               onStream(isSend ? "mgpuMpiIsend" : "mgpuMpiIrecv",
                        {memref, type, narrow(peer), word(MGPU_MPI_SHARD_TAG),
                         grid.world},
                        getI64Type()),
               getI32Type());
      hold(memref);
    } else {
      onStream(isSend ? "mgpuCommSend" : "mgpuCommReceive",
               {memref, type, narrow(peer), grid.world});
    }
  }

  struct Leg {
    Value source, to, destination, from;
  };
  void exchange(Grid::Axes along, ArrayRef<Leg> legs) {
    if (hasOpenRequests)
      commOf(along);
    Value noStream = make<LLVM::ZeroOp>(getType<LLVM::LLVMPointerType>());
    onHost("mgpuCommGroupBegin", {});
    for (auto [source, to, destination, from] : legs) {
      onHost("mgpuCommSend",
             {source, typeOf(source), narrow(to), grid.world, noStream});
      onHost("mgpuCommReceive", {destination, typeOf(destination), narrow(from),
                                 grid.world, noStream});
    }
    onStream("mgpuCommGroupEnd", {});
    // All the legs view one buffer.
    hold(legs.front().destination);
  }

  Value shift(ShiftOp one) {
    const auto along = int16_t(one.getShiftAxis().getSExtValue());
    Value size = grid.sizes[along];
    auto peer = [&](int64_t distance) {
      Value place =
          make<arith::AddIOp>(grid.coordinates[along], index(distance));
      if (one.getRotate())
        place = make<arith::RemUIOp>(
            make<arith::AddIOp>(make<arith::RemSIOp>(place, size), size), size);
      return grid.rankAt(along, place);
    };
    const auto offset = int64_t(one.getOffset());
    return update(one.getInput(), [&](Value memref) {
      exchange(along, Leg{memref, peer(offset), memref, peer(-offset)});
    });
  }

  /// From the last dimension to the first. Each takes along the halos that
  /// are done, which fills the corners.
  void updateHalos(UpdateHaloOp one, Value memref) {
    SmallVector<Value> halos;
    for (OpFoldResult size :
         getMixedValues(one.getStaticHaloSizes(), one.getHaloSizes(), *this))
      halos.push_back(getValueOrCreateCastToIndexLike(
          *this, getLoc(), getIndexType(),
          getValueOrCreateConstantIndexOp(*this, getLoc(), size)));
    const SmallVector<Value> whole = sizesOf(memref);
    SmallVector<Value> sizes = whole, offsets(whole.size(), index(0)),
                       strides(whole.size(), index(1));
    SmallVector<std::pair<size_t, Grid::Axes>> split;
    for (auto [dimension, along] :
         llvm::enumerate(one.getSplitAxes().getAxes())) {
      if (along.empty() || halos.empty())
        continue;
      Value low = halos[2 * split.size()], high = halos[2 * split.size() + 1];
      offsets[dimension] = low;
      sizes[dimension] =
          make<arith::SubIOp>(whole[dimension], make<arith::AddIOp>(low, high));
      require(sizes[dimension], arith::CmpIPredicate::sge,
              make<arith::MaxSIOp>(low, high),
              "a halo is wider than the shard between the halos");
      split.emplace_back(dimension, along.asArrayRef());
    }
    for (; !split.empty(); split.pop_back()) {
      const size_t dimension = split.back().first;
      Value low = halos[2 * split.size() - 2],
            high = halos[2 * split.size() - 1], inner = sizes[dimension];
      auto band = [&](Value offset, Value size) {
        offsets[dimension] = offset;
        sizes[dimension] = size;
        return make<memref::SubViewOp>(memref, offsets, sizes, strides);
      };
      const SmallVector<Value> peers =
          neighbours(split.back().second, grid.coordinates);
      exchange(split.back().second,
               {{band(inner, low), peers[1], band(index(0), low), peers[0]},
                {band(low, high), peers[0],
                 band(make<arith::AddIOp>(low, inner), high), peers[1]}});
      offsets[dimension] = index(0);
      sizes[dimension] = whole[dimension];
    }
  }

  Operation *op;
  Grid grid;
  const bool hasOpenRequests;
  Grid::Axes axes;
};

} // namespace

LogicalResult lowerShard(ModuleOp program) {
  const bool hasOpenRequests =
      holds(program, llvm::IsaPred<mpi::ISendOp, mpi::IRecvOp>);
  return failure(program
                     .walk([&](Operation *op) -> WalkResult {
                       if (isa<ShardingOp>(op) && op->use_empty())
                         return op->erase(), success();
                       auto name = op->getAttrOfType<FlatSymbolRefAttr>("grid");
                       if (!isa_and_present<ShardDialect>(op->getDialect()) ||
                           !name || isa<ShardingOp>(op))
                         return success();
                       auto grid = SymbolTable::lookupNearestSymbolFrom<GridOp>(
                           op, name);
                       return ShardLowering(op, grid, hasOpenRequests).run();
                     })
                     .wasInterrupted());
}

} // namespace mgpu::transforms::distribute
