import gc
import resource
import threading

import mgpu
import numpy as np
import pytest
from conftest import HERE, IS_GPU
from numpy.testing import assert_array_equal

X = np.arange(24, dtype=np.float32).reshape(4, 6)
VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "stepped": lambda x: x[1:, ::2],
    "one row": lambda x: x[2:3],
    "empty": lambda x: x[:0],
}
views = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


@views
def test_results_are_of_the_arguments_framework(module, arrays, view):
    assert_array_equal(arrays.read(module.twice(view(arrays.of(X)))), 2 * view(X))


def test_each_result_has_memory_of_its_own(module, writable):
    x = writable.of(np.int32([5, 0, 7, 1]))
    for _ in range(2):
        total, less, same, known = module.several(
            x, writable.of(np.int32([1, 1, 9, 1]))
        )
        assert_array_equal(writable.read(total), [6, 2, 10, 5])
        assert_array_equal(writable.read(less).view(np.uint8), [0, 1, 1, 0])
        assert_array_equal(writable.read(same), [5, 0, 7, 1])
        assert_array_equal(writable.read(known), [1, 2, 3, 4])
        same[:] = known[:] = -1


@views
def test_a_view_is_written_and_no_more(module, writable, view):
    dense, strided, right = writable.of(X), writable.of(X), X.copy()
    ones = writable.of(np.ones_like(view(X)))
    module.add(ones, ones, view(dense))
    module.fill_any(2.0, view(strided))
    view(right)[...] = 2
    assert_array_equal(writable.read(dense), right)
    assert_array_equal(writable.read(strided), right)


def test_one_array_may_be_passed_twice(module, writable):
    x = writable.of(X)
    module.add(x.T, x.T, x.T)
    assert_array_equal(writable.read(x), 2 * X)


ALIASES = """
!Any = memref<?xf32, strided<[?], offset: ?>>
func.func @mixed(%a: memref<?xf32>, %b: !Any) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7.0 : f32
  %nine = arith.constant 9.0 : f32
  linalg.fill ins(%seven : f32) outs(%a : memref<?xf32>)
  memref.store %nine, %b[%c1] : !Any
  %seen = memref.load %b[%c0] : !Any
  return %seen : f32
}
func.func @value(%x: tensor<2x2xf32> {bufferization.buffer_layout = affine_map<(i, j) -> (j * 2 + i)>},
                 %m: memref<2x2xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%m : memref<2x2xf32>)
  %y = arith.addf %x, %x : tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}"""


def test_arguments_that_share_memory(writable):
    module = mgpu.compile(ALIASES)
    for step in [1, 2]:
        x = writable.of(np.zeros(3 * step, np.float32))
        assert module.mixed(x[::step], x[::step]) == 7
        assert_array_equal(writable.read(x)[::step], [7, 9, 7])
    assert module.mixed(x[::2], x[1::2]) == 0
    assert_array_equal(writable.read(x), [7, 0, 7, 9, 7, 0])
    with pytest.raises(mgpu.ArgumentError, match="overlaps another"):
        module.mixed(x[::2], x[1:])
    swapped = np.zeros(2, ">f4")
    assert module.mixed(swapped, swapped) == 7
    assert_array_equal(swapped, [7, 9])
    x = writable.of(np.float32([[0, 1], [2, 3]]))
    assert_array_equal(writable.read(module.value(x, x)), [[0, 2], [4, 6]])


def test_autograd_hears_of_a_write(module):
    import torch

    weight, x = torch.ones(1, 1, requires_grad=True), torch.ones(1, 1)
    y = (weight * x).sum()
    module.fill_any(5, x)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        y.backward()
    with torch.inference_mode():
        module.fill_any(5, x := torch.ones(1, 1))
    assert x == 5


def test_jax_never_narrows_a_result():
    import jax

    module = mgpu.compile("""func.func @widen(%x: tensor<1xi32>) -> tensor<1xi64> {
      %y = arith.extsi %x : tensor<1xi32> to tensor<1xi64>
      return %y : tensor<1xi64> }""")
    with pytest.raises(mgpu.Error, match="jax_enable_x64"):
        module.widen(jax.numpy.array([1]))


def test_a_fixed_layout_is_kept(module, writable):
    x = writable.of(np.float32([2, 3, 4]))
    module.square_odd(x)
    assert_array_equal(writable.read(x), [4, 9, 16])


def test_host_code_may_use_any_array(module, writable):
    x = writable.of(np.float32([1, 2]))
    assert module.fill_and_read(10, x) == 11
    assert_array_equal(writable.read(x), [10, 10])


def test_numpys_odd_arrays(module):
    records = np.zeros(X.shape, [("tag", "u1"), ("value", "f4")])
    unaligned = np.zeros(X.nbytes + 1, np.uint8)[1:].view(np.float32).reshape(X.shape)
    for odd in [X.copy()[::-1, ::-1], X.astype(">f4"), records["value"], unaligned]:
        odd[...] = X
        assert_array_equal(module.twice(odd), 2 * X)
        module.add(X, X, odd)
        assert_array_equal(odd, 2 * X)
    assert_array_equal(module.twice(np.broadcast_to(X[0], X.shape)), [2 * X[0]] * 4)


def test_pytorchs_lazy_tensors(module):
    import torch

    z = torch.tensor([1 + 2j, 3 - 4j], device="cuda" if IS_GPU else "cpu")
    assert module.double_complex(z.conj()).tolist() == [2 - 4j, 6 + 8j]
    assert module.twice(z.conj().imag[None]).tolist() == [[-4, 8]]
    assert module.twice(torch.nn.Parameter(z.real[None])).tolist() == [[2, 6]]


def test_a_read_only_array_is_never_written(module):
    import jax

    frozen = X.copy()
    frozen.flags.writeable = False
    for array in [frozen, jax.numpy.array(X)]:
        with pytest.raises(
            mgpu.ArgumentError, match=r"argument 3 of @add .* read-only"
        ):
            module.add(X, X, array)
        # This one writes where the compiler cannot see it.
        module.address(array[0])
        assert_array_equal(array, X)
    with pytest.raises(mgpu.ArgumentError, match="overlap"):
        module.fill_any(1, np.lib.stride_tricks.as_strided(X.copy(), (2, 2), (0, 4)))


def test_only_a_misaligned_array_is_copied(module):
    x = np.zeros(64, np.float32)
    start = -x.ctypes.data % 64 // 4
    assert module.address(x[start + 1 :]) % 64 == 0
    assert x[start + 1] == 7
    assert (module.address(x[start:]) == x[start:].ctypes.data) != IS_GPU


def test_numbers(module):
    given = (True, -3, 65535, 2**40, 1.5, -2.5, 0.25, 1e300, 1 - 2j)
    assert module.numbers(*given) == given
    mixed = (np.True_, 255, np.uint8(1), False, 1, 1.00390625, np.float32(2), 3, 4)
    assert module.numbers(*mixed) == (True, -1, 1, 0, 1, 1, 2, 3, 4)
    for place, bad in [
        (0, 2),
        (1, 256),
        (1, 1.5),
        (2, -1),
        (3, 2**64),
        (6, 1e39),
        (8, "1"),
    ]:
        with pytest.raises(
            mgpu.ArgumentError, match=f"argument {place + 1} of @numbers"
        ):
            module.numbers(*given[:place], bad, *given[place + 1 :])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, X), "takes 3 arguments, not 2: argument 3 is missing"),
        ((X, X, X, X), "argument 4 is one too many"),
        ((X, X[0], X), r"argument 2 of @add \(memref<\?x\?xf32>\) .* shape \(6,\)"),
        ((X.astype(float), X, X), "argument 1 .* float64"),
        ((X, X, X.view(np.int32)), "argument 3 .* int32"),
        ((X, [[1.0]], X), "argument 2 .* must be an array, not list"),
        ((X.astype(object), X, X), "argument 1 .* cannot be shared"),
        ((np.ma.array(X), X, X), "argument 1 .* mask"),
    ],
)
def test_a_wrong_argument_is_named(module, arguments, message):
    with pytest.raises(mgpu.ArgumentError, match=message):
        module.add(*arguments)


def test_wrong_sizes_and_devices(module):
    class Elsewhere:
        __dlpack__ = None

        def __dlpack_device__(self):
            return 2, 63

    with pytest.raises(mgpu.ArgumentError, match=r"argument 1 .* is on cuda:63, but"):
        module.twice(Elsewhere())
    with pytest.raises(mgpu.ArgumentError, match=r"argument 2 .* shape \(5,\)"):
        module.several(np.zeros(4, np.int32), np.zeros(5, np.int32))
    with pytest.raises(mgpu.Error, match=r"functions.mlir:17:"):
        module.sum(X[0], X[0, 1:])
    assert_array_equal(module.sum(X[0], X[1]), 2 * X[0] + X[1])


def test_missing_functions(module):
    with pytest.raises(
        AttributeError, match="no public function 'thrice'; it has twice, "
    ):
        module.thrice()
    with pytest.raises(mgpu.Error, match=r"takes or returns memref<\*xf32>"):
        module["needs quotes"]()


def test_a_kernel_is_launched_alone(module, writable):
    x = writable.of(X.ravel())
    module.kernels["scale"](3, x, grid=2, block=(8, 1))
    assert_array_equal(writable.read(x), [*range(0, 48, 3), *range(16, 24)])
    with pytest.raises(mgpu.Error, match="block size x is 5000"):
        module.kernels["own::scale"](3, x, grid=1, block=5000)
    with pytest.raises(mgpu.ArgumentError, match="argument 1 of @own::@scale"):
        module.kernels["scale"](x, x, grid=1, block=1)


def test_timing_runs_the_work(module, writable):
    x = writable.of(np.ones(4, np.float32))
    assert module.kernels["scale"].time(2, x, grid=1, block=4, repeats=5) > 0
    assert_array_equal(writable.read(x), [64] * 4)
    assert module.twice.time(writable.of(X), repeats=3) > 0


def test_results_outlive_their_module(arrays):
    y = mgpu.compile(HERE / "functions.mlir").twice(arrays.of(X))
    gc.collect()
    mgpu.compile(HERE / "functions.mlir").twice(arrays.of(-X))
    assert_array_equal(arrays.read(y), 2 * X)


RETURNS = """
memref.global @kept : memref<2xi32> = dense<[1, 2]>
func.func @all(%given: memref<4xi32>) -> (memref<2xi32>, memref<2xi32, strided<[2]>>,
                                          memref<2xi32>, memref<2xi32>, memref<2xi32>) {
  %five = arith.constant 5 : i32
  %global = memref.get_global @kept : memref<2xi32>
  %view = memref.subview %given[0] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2]>>
  %host = memref.alloc() : memref<2xi32>
  %device = gpu.alloc () : memref<2xi32>
  linalg.fill ins(%five : i32) outs(%host : memref<2xi32>)
  gpu.memcpy %device, %host : memref<2xi32>, memref<2xi32>
  memref.dealloc %given : memref<4xi32>
  return %global, %view, %host, %device, %device
      : memref<2xi32>, memref<2xi32, strided<[2]>>, memref<2xi32>, memref<2xi32>, memref<2xi32>
}"""


def test_any_memref_may_be_returned(writable):
    function = mgpu.compile(RETURNS).all
    for _ in range(2):
        results = function(writable.of(np.int32([6, 7, 8, 9])))
        assert [list(writable.read(one)) for one in results] == [
            [1, 2],
            [6, 8],
            *[[5, 5]] * 3,
        ]
        for one in results:
            one[:] = 0


def test_each_thread_has_its_own_errors(module):
    outcomes = {}

    def work(number):
        for _ in range(200):
            try:
                outcome = module.sum(X[0], X[1, number % 2 :]).tolist()
            except mgpu.Error:
                outcome = None
            outcomes.setdefault(number, []).append(outcome)

    threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    right = (2 * X[0] + X[1]).tolist()
    assert outcomes == {
        number: [None if number % 2 else right] * 200 for number in range(4)
    }


def resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * resource.getpagesize()


def test_a_failed_call_frees_what_its_tasks_had_allocated():
    leaky = mgpu.compile("""
    !m = memref<65536xi32>
    func.func @fail(%holds: i1) -> (!m, !m) {
      %zero = arith.constant 0 : i32
      %host = memref.alloc() : !m
      linalg.fill ins(%zero : i32) outs(%host : !m)
      %token, %made = async.execute -> !async.value<!m> {
        %device = gpu.alloc () : !m
        gpu.memcpy %device, %host : !m, !m
        cf.assert %holds, "as asked"
        async.yield %device : !m
      }
      %device = async.await %made : !async.value<!m>
      return %host, %device : !m, !m
    }""")

    def loop():
        for _ in range(200):
            assert not leaky.fail(True)[1].any()
            with pytest.raises(mgpu.Error, match="as asked"):
                leaky.fail(False)
        gc.collect()
        return resident_bytes()

    assert -loop() + loop() < 16 << 20


def test_calls_and_failures_leak_nothing(module, writable):
    leaky = mgpu.compile("""
    func.func @fail(%holds: i1) -> (memref<4096xi32>, memref<4096xi32>) {
      %zero = arith.constant 0 : i32
      %host = memref.alloc() : memref<4096xi32>
      %device = gpu.alloc () : memref<4096xi32>
      linalg.fill ins(%zero : i32) outs(%host : memref<4096xi32>)
      gpu.memcpy %device, %host : memref<4096xi32>, memref<4096xi32>
      cf.assert %holds, "as asked"
      return %host, %device : memref<4096xi32>, memref<4096xi32>
    }""")
    x = writable.of(np.zeros((64, 64), np.float32))

    def loop():
        for _ in range(2000):
            module.twice(x.T)
            leaky.fail(True)
            with pytest.raises(mgpu.Error, match="as asked"):
                leaky.fail(False)
        gc.collect()
        return resident_bytes()

    assert -loop() + loop() < 4 << 20
