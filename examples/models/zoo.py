"""PyTorch models, each with an input. They fetch trained weights only if asked to."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Example = tuple[nn.Module, Tensor]


class Wired(nn.Module):  # type: ignore[misc]
    """Layers, and a function that connects them."""

    def __init__(self, wiring: Callable[..., Tensor], **layers: nn.Module) -> None:
        super().__init__()
        self.wiring = wiring
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, x: Tensor) -> Tensor:
        return self.wiring(self, x)


def batch_norm(channels: int) -> nn.Module:
    """With statistics that change its input, as a new one's do not."""
    layer = nn.BatchNorm2d(channels)
    for values in [layer.running_mean, layer.running_var, layer.weight, layer.bias]:
        values.data.uniform_(0.5, 1.5)
    return layer


def mlp(_: bool) -> Example:
    layers = nn.Linear(64, 128), nn.GELU(), nn.Linear(128, 10), nn.Softmax(-1)
    return nn.Sequential(*layers), torch.randn(8, 64)


def cnn(_: bool) -> Example:
    model = nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1),
        batch_norm(8),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 16, 3, padding=1),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(16, 10),
    )
    return model, torch.randn(2, 3, 32, 32)


def transformer_block(width: int, tokens: int) -> Example:
    heads = 4

    def wiring(layers: Any, x: Tensor) -> Tensor:
        query, key, value = (
            part.reshape(x.shape[0], tokens, heads, -1).transpose(1, 2)
            for part in layers.project(layers.first_norm(x)).split(width, -1)
        )
        scores = query @ key.transpose(-1, -2) / (width // heads) ** 0.5
        mixed = (scores.softmax(-1) @ value).transpose(1, 2).reshape(x.shape)
        x = x + layers.merge(mixed)
        return x + layers.feed(layers.second_norm(x))

    model = Wired(
        wiring,
        first_norm=nn.LayerNorm(width),
        project=nn.Linear(width, 3 * width),
        merge=nn.Linear(width, width),
        second_norm=nn.LayerNorm(width),
        feed=nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        ),
    )
    return model, torch.randn(2, tokens, width)


def unet(_: bool) -> Example:
    def wiring(layers: Any, x: Tensor) -> Tensor:
        low = layers.grouped(functional.avg_pool2d(layers.dilated(x), 2))
        smooth = functional.interpolate(low, scale_factor=2, mode="bilinear")
        return layers.last(torch.cat([x, smooth, layers.transposed(low)], 1))

    model = Wired(
        wiring,
        dilated=nn.Sequential(
            nn.Conv2d(2, 8, 3, padding=2, dilation=2), nn.GroupNorm(2, 8), nn.SiLU()
        ),
        grouped=nn.Conv2d(8, 8, 3, padding=1, groups=2),
        transposed=nn.ConvTranspose2d(8, 2, 2, stride=2),
        last=nn.Sequential(nn.Conv2d(12, 12, 3, stride=2, groups=12), nn.Hardswish()),
    )
    return model, torch.randn(2, 2, 16, 16)


def lstm(_: bool) -> Example:
    model = Wired(
        lambda layers, x: layers.cell(x)[0].log_softmax(-1),
        cell=nn.LSTM(4, 8, batch_first=True),
    )
    return model, torch.randn(3, 4, 4)


def signal(_: bool) -> Example:
    def wiring(layers: Any, x: Tensor) -> Tensor:
        x = layers.filters(functional.pad(x, (2, 2), mode="reflect"))
        return x.cumsum(-1).flip(-1) + x.argmax(1, keepdim=True) + x.var()

    filters = nn.Conv1d(3, 6, 5), nn.Mish(), nn.Conv1d(6, 6, 3, stride=2, dilation=2)
    return Wired(wiring, filters=nn.Sequential(*filters)), torch.randn(2, 3, 40)


def image_model(name: str, side: int = 224) -> Callable[[bool], Example]:
    def make(is_trained: bool) -> Example:
        import timm

        has_weights = is_trained and "." in name
        return timm.create_model(name, pretrained=has_weights), torch.randn(
            1, 3, side, side
        )

    return make


def text_model(model: nn.Module, tokens: int) -> Example:
    def wiring(layers: Any, ids: Tensor) -> Tensor:
        mask = getattr(layers, "mask", None)
        return layers.model(
            input_ids=ids, attention_mask=mask, use_cache=False
        ).last_hidden_state

    return Wired(wiring, model=model), torch.randint(1000, (1, tokens))


def minilm(is_trained: bool) -> Example:
    from transformers import BertConfig, BertModel

    if is_trained:
        name = "sentence-transformers/all-MiniLM-L6-v2"
        return text_model(
            BertModel.from_pretrained(name, attn_implementation="eager"), 32
        )
    sizes = BertConfig(
        hidden_size=384,
        num_hidden_layers=6,
        num_attention_heads=12,
        intermediate_size=1536,
        attn_implementation="eager",
    )
    return text_model(BertModel(sizes), 32)


def llama(_: bool) -> Example:
    from transformers import LlamaConfig, LlamaModel

    sizes = LlamaConfig(
        vocab_size=1000,
        hidden_size=128,
        intermediate_size=256,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        attn_implementation="eager",
    )
    return text_model(LlamaModel(sizes), 128)


MODELS: dict[str, Callable[[bool], Example]] = {
    "mlp": mlp,
    "cnn": cnn,
    "block": lambda _: transformer_block(64, 32),
    "tiny_block": lambda _: transformer_block(16, 8),
    "unet": unet,
    "lstm": lstm,
    "signal": signal,
    "resnet18": image_model("resnet18.a1_in1k"),
    "mobilenet": image_model("mobilenetv3_small_050"),
    "convnext": image_model("convnext_atto", 128),
    "vit": image_model("vit_tiny_patch16_224"),
    "minilm": minilm,
    "llama": llama,
}
