import warnings

import pytest
import torch
from conftest import IS_GPU
from torch import nn
from torch.testing import assert_close

pytestmark = pytest.mark.filterwarnings("error:mgpu")


@pytest.fixture(autouse=True)
def fresh():
    torch.manual_seed(0)
    torch.compiler.reset()
    torch.backends.cudnn.allow_tf32 = False


def on_device(thing):
    return thing.to("cuda" if IS_GPU else "cpu")


def fallbacks(caught):
    return [str(one.message) for one in caught if str(one.message).startswith("mgpu")]


def test_a_model_follows_its_weights_and_sizes():
    model = nn.Sequential(
        nn.Conv2d(3, 4, 3),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(144, 5),
    )
    model = on_device(model).eval()
    fast = torch.compile(model, backend="mgpu")
    with torch.no_grad():
        for batch in [2, 3, 4, 3]:
            x = on_device(torch.randn(batch, 3, 8, 8))
            model[0].weight.mul_(1.5)
            assert_close(fast(x), model(x), atol=1e-4, rtol=1e-4)


def test_attention():
    def attend(q):
        return nn.functional.scaled_dot_product_attention(
            q, q, q, is_causal=True
        ).transpose(1, 2), q.shape[0]

    q = on_device(torch.randn(1, 2, 5, 8))
    assert_close(torch.compile(attend, backend="mgpu")(q), attend(q), check_stride=True)


def test_gradients_are_pytorchs():
    model, x = on_device(nn.Linear(3, 2)), on_device(torch.randn(4, 3))
    y = torch.compile(model, backend="mgpu")(x)
    assert_close(y, model(x))
    with pytest.warns(UserWarning, match="for inference"):
        [found] = torch.autograd.grad(y.square().sum(), model.weight)
    assert_close(found, torch.autograd.grad(model(x).square().sum(), model.weight)[0])


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: x.add_(1) * 2, "in place"),
        (lambda x: x + torch.rand_like(x), "random"),
        (lambda x: x[1:], "shares memory"),
        (lambda x: nn.functional.pad(x, (-1, 1)), "negative"),
        (lambda x: (x * 80).to(torch.uint8) // 3, "unsigned"),
        (lambda x: x.topk(2)[0], "not exact"),
        (lambda x: torch.special.airy_ai(x), "airy_ai"),
    ],
)
def test_the_rest_falls_back_with_one_warning(function, reason):
    fast = torch.compile(function, backend="mgpu")
    given, other = (on_device(torch.arange(4.0)) for _ in range(2))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(2):
            torch.manual_seed(seed)
            found = fast(given)
            torch.manual_seed(seed)
            assert_close((found, given), (function(other), other))
    [message] = fallbacks(caught)
    assert reason in message


NAN = float("nan")
AWKWARD = {
    "scan": lambda x: x[1].cumsum(0),
    "sort": lambda x: (-x[1]).int().sort()[0],
    "maximum": lambda x: (x[0].maximum(x[1]), x[1].minimum(x[0])),
    "reciprocal": lambda x: 1 / x,
    "half mean": lambda x: (x[1] * 5000).half().repeat(9).mean(),
    "roll": lambda x: x.roll(7, 1),
    "clamp": lambda x: (
        x.clamp(-1, 1),
        x.clamp_min(1),
        nn.functional.relu6(x),
        x.relu(),
    ),
    "argmax": lambda x: (x.argmax(), x.argmin(1), *x.max(0), x.amin(1), x.max()),
}


@pytest.mark.parametrize("function", AWKWARD.values(), ids=AWKWARD)
def test_awkward_values(function):
    x = on_device(torch.tensor([[0, float("inf"), NAN], [1, 3, 3]]))
    assert_close(
        torch.compile(function, backend="mgpu")(x), function(x), equal_nan=True
    )


def test_a_wrong_lowering_is_noticed(monkeypatch):
    from mgpu import _fidelity

    monkeypatch.setattr(_fidelity, "reciprocal", lambda x: x * 2)
    x = on_device(torch.tensor([4.0]))
    with pytest.warns(UserWarning, match="differs"):
        assert torch.compile(lambda x: x.reciprocal(), backend="mgpu")(x) == 0.25


def test_awkward_gradients():
    warnings.filterwarnings("ignore", "mgpu.*for inference")
    x = on_device(torch.tensor([0.0, 2.0])).requires_grad_()
    cubes = torch.compile(lambda x: (x**3).sum(), backend="mgpu")
    assert torch.autograd.functional.hessian(cubes, x).tolist() == [[0, 0], [0, 12]]
    both = torch.compile(lambda x, y: (x * 2 + y, x.sqrt()), backend="mgpu")
    h = x * 3
    h += both(x, h)[0]
    h.sum().backward()
    assert x.grad.tolist() == [8, 8]
