// Convolutions by cuDNN, which is loaded on first use.

#include "Backend/Cuda/Device.h"
#include "Backend/Libraries.h"
#include "Support/Mutex.h"

#if __has_include(<cudnn.h>)
#include <cudnn.h>

#include <map>

#define MGPU_CUDNN_CALL(function, ...)                                         \
  library.check(library.function(__VA_ARGS__), #function)

namespace mgpu::backend::cuda {
namespace {

using kernels::Number;
using DenseProduct = kernels::Product;

struct Cudnn {
  /// Never destroyed, which would wait for the device. It holds a stream, so
  /// one call at a time may use it.
  struct Handle {
    Mutex mutex;
    cudnnHandle_t handle = nullptr;
  };

  void check(cudnnStatus_t status, const char *function) const {
    // By number, since cuDNN 8's header has none of them.
    constexpr int noHostMemory = 4003, noDeviceMemory = 4004,
                  executionFailed = 5000;
    if (int code = status; status != CUDNN_STATUS_SUCCESS)
      fail(code == noHostMemory || code == noDeviceMemory ? Failure::OutOfMemory
           : code >= executionFailed ? Failure::Driver
                                     : Failure::Unavailable,
           function, " failed: ", cudnnGetErrorString(status));
  }

  Handle &handleOf(const Context &context) {
    context.enter();
    Lock lock(mutex);
    Handle &shared = handles[&context];
    if (!shared.handle)
      check(cudnnCreate(&shared.handle), "cudnnCreate");
    return shared;
  }

  SharedLibrary library{libraries::cudnn};
  // NOLINTBEGIN(readability-identifier-naming): the library names them.
  MGPU_LIBRARY_FUNCTION(cudnnConvolutionForward);
  MGPU_LIBRARY_FUNCTION(cudnnCreate);
  MGPU_LIBRARY_FUNCTION(cudnnCreateConvolutionDescriptor);
  MGPU_LIBRARY_FUNCTION(cudnnCreateFilterDescriptor);
  MGPU_LIBRARY_FUNCTION(cudnnCreateTensorDescriptor);
  MGPU_LIBRARY_FUNCTION(cudnnDestroyConvolutionDescriptor);
  MGPU_LIBRARY_FUNCTION(cudnnDestroyFilterDescriptor);
  MGPU_LIBRARY_FUNCTION(cudnnDestroyTensorDescriptor);
  MGPU_LIBRARY_FUNCTION(cudnnGetConvolutionForwardAlgorithm_v7);
  MGPU_LIBRARY_FUNCTION(cudnnGetConvolutionForwardWorkspaceSize);
  MGPU_LIBRARY_FUNCTION(cudnnGetErrorString);
  MGPU_LIBRARY_FUNCTION(cudnnSetConvolution2dDescriptor);
  MGPU_LIBRARY_FUNCTION(cudnnSetConvolutionGroupCount);
  MGPU_LIBRARY_FUNCTION(cudnnSetConvolutionMathType);
  MGPU_LIBRARY_FUNCTION(cudnnSetFilter4dDescriptor);
  MGPU_LIBRARY_FUNCTION(cudnnSetStream);
  MGPU_LIBRARY_FUNCTION(cudnnSetTensor4dDescriptor);
  // NOLINTEND(readability-identifier-naming)
  Mutex mutex;
  std::map<const Context *, Handle> handles ABSL_GUARDED_BY(mutex);
};

template <typename Object>
using Descriptor = std::unique_ptr<Object, cudnnStatus_t (*)(Object *)>;

int narrow(int64_t number) {
  if (number > INT32_MAX)
    fail(Failure::Unavailable, "one is too large for cuDNN");
  return int(number);
}

class ConvolutionPlan final : public DensePlan {
public:
  ConvolutionPlan(Cudnn &library, const Context &context,
                  const DenseProduct &asked)
      : DensePlan(asked), library(library), context(context),
        shared(library.handleOf(context)) {
    auto &[result, input, filter] = product.operands;
    const int groups = narrow(input.sizes[1]);
    const bool isChannelsLast =
        input.strides[input.sizes[2] == 1 ? 1 : 2] == 1 &&
        groups * input.sizes[2] != 1;
    using Order = std::array<int, 5>;
    for (kernels::Tensor &tensor : product.operands)
      pack(tensor, !isChannelsLast      ? Order{0, 1, 2, 3, 4}
                   : &tensor == &filter ? Order{0, 1, 3, 4, 2}
                                        : Order{0, 3, 4, 1, 2});
    const auto format = isChannelsLast ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW;
    const auto type = product.type == Number::F16    ? CUDNN_DATA_HALF
                      : product.type == Number::BF16 ? CUDNN_DATA_BFLOAT16
                      : product.type == Number::F32  ? CUDNN_DATA_FLOAT
                                                     : CUDNN_DATA_DOUBLE;
    auto describe = [&](cudnnTensorDescriptor_t image, const int64_t *sizes) {
      MGPU_CUDNN_CALL(cudnnSetTensor4dDescriptor, image, format, type,
                      narrow(sizes[0]), narrow(groups * sizes[2]),
                      narrow(sizes[3]), narrow(sizes[4]));
    };
    describe(from.get(), input.sizes);
    describe(to.get(), result.sizes);
    MGPU_CUDNN_CALL(cudnnSetFilter4dDescriptor, weights.get(), type, format,
                    narrow(groups * filter.sizes[1]), narrow(filter.sizes[2]),
                    narrow(filter.sizes[3]), narrow(filter.sizes[4]));
    const auto &[y, x] = product.windows;
    MGPU_CUDNN_CALL(cudnnSetConvolution2dDescriptor, operation.get(),
                    narrow(y.padding), narrow(x.padding), narrow(y.stride),
                    narrow(x.stride), narrow(y.dilation), narrow(x.dilation),
                    CUDNN_CROSS_CORRELATION,
                    type == CUDNN_DATA_DOUBLE ? type : CUDNN_DATA_FLOAT);
    MGPU_CUDNN_CALL(cudnnSetConvolutionGroupCount, operation.get(), groups);
    // By default it would use TF32.
    MGPU_CUDNN_CALL(cudnnSetConvolutionMathType, operation.get(),
                    type != CUDNN_DATA_FLOAT ? CUDNN_TENSOR_OP_MATH
                    : product.mayUseTf32     ? CUDNN_DEFAULT_MATH
                                             : CUDNN_FMA_MATH);
    choose();
  }

  void run(const Addresses &addresses, Stream stream) override {
    const Scalar one(1, product.type), kept(product.accumulates, product.type);
    const auto [result, input, filter] = addresses.operands;
    context.enter();
    Lock lock(shared.mutex);
    MGPU_CUDNN_CALL(cudnnSetStream, shared.handle, native(stream));
    MGPU_CUDNN_CALL(cudnnConvolutionForward, shared.handle, &one, from.get(),
                    pointerTo(input), weights.get(), pointerTo(filter),
                    operation.get(), algorithm, pointerTo(addresses.workspace),
                    workspaceBytes, &kept, to.get(), pointerTo(result));
  }

private:
  template <typename Object>
  Descriptor<Object> create(cudnnStatus_t (*make)(Object **),
                            cudnnStatus_t (*destroy)(Object *)) const {
    Object *object = nullptr;
    library.check(make(&object), "making a descriptor");
    return {object, destroy};
  }

  /// By the library's guess, since timing would give other bits in each run.
  void choose() {
    std::array<cudnnConvolutionFwdAlgoPerf_t,
               size_t{2} * CUDNN_CONVOLUTION_FWD_ALGO_COUNT>
        guesses{};
    int count = 0;
    Lock lock(shared.mutex);
    MGPU_CUDNN_CALL(cudnnGetConvolutionForwardAlgorithm_v7, shared.handle,
                    from.get(), weights.get(), operation.get(), to.get(),
                    int(guesses.size()), &count, guesses.data());
    for (const auto &guess : std::span(guesses).first(count)) {
      algorithm = guess.algo;
      // Those that transform the image lose precision, and spread a NaN.
      if (guess.status == CUDNN_STATUS_SUCCESS &&
          algorithm <= CUDNN_CONVOLUTION_FWD_ALGO_GEMM &&
          library.cudnnGetConvolutionForwardWorkspaceSize(
              shared.handle, from.get(), weights.get(), operation.get(),
              to.get(), algorithm, &workspaceBytes) == CUDNN_STATUS_SUCCESS &&
          workspaceBytes <= workspaceLimit)
        return;
    }
    fail(Failure::Unavailable, "cuDNN has no algorithm for one");
  }

  const Cudnn &library;
  const Context &context;
  Cudnn::Handle &shared;
  const Descriptor<cudnnTensorStruct> from = create(
                                          library.cudnnCreateTensorDescriptor,
                                          library.cudnnDestroyTensorDescriptor),
                                      to = create(
                                          library.cudnnCreateTensorDescriptor,
                                          library.cudnnDestroyTensorDescriptor);
  const Descriptor<cudnnFilterStruct> weights =
      create(library.cudnnCreateFilterDescriptor,
             library.cudnnDestroyFilterDescriptor);
  const Descriptor<cudnnConvolutionStruct> operation =
      create(library.cudnnCreateConvolutionDescriptor,
             library.cudnnDestroyConvolutionDescriptor);
  cudnnConvolutionFwdAlgo_t algorithm{};
};

} // namespace

std::unique_ptr<DensePlan> planConvolution(const Context &context,
                                           const DenseProduct &product) {
  static auto *library = new Cudnn;
  return std::make_unique<ConvolutionPlan>(*library, context, product);
}

} // namespace mgpu::backend::cuda
#else
namespace mgpu::backend::cuda {

std::unique_ptr<DensePlan> planConvolution(const Context &,
                                           const kernels::Product &) {
  fail(Failure::Unavailable, "mgpu was built without cuDNN's headers");
}

} // namespace mgpu::backend::cuda
#endif
