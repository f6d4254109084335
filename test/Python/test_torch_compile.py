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
