"""The finder and the reader. Both take uint8 pixels of shape (batch, height, width, 3) and give raw outputs."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from linepatrol.finder import maps
from linepatrol.insulators import curves

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
Pair = int | tuple[int, int]


class FinderNet(nn.Module):
    """An ImageNet MobileNetV4 and a small feature pyramid, down to maps at stride 4."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        encoder = timm.create_model(ENCODER, pretrained=pretrained)
        self.stem = nn.Sequential(encoder.get_submodule("conv_stem"), encoder.get_submodule("bn1"))
        self.stages = nn.ModuleList(encoder.get_submodule(f"blocks.{index}") for index in range(4))
        self.top = _conv(128, 64, 3)
        self.sides = nn.ModuleList([_conv(96, 64, 1), _conv(64, 48, 1), _conv(32, 24, 1)])
        self.merges = nn.ModuleList(
            [
                nn.Sequential(_conv(64, 64, 3), _conv(64, 48, 3)),
                nn.Sequential(_conv(48, 48, 3), _conv(48, 24, 1)),
                _conv(24, 24, 3),
            ]
        )
        self.head = _head(24, len(maps.PROBABILITIES), len(maps.VALUES))

    def forward(self, rgb: Tensor) -> Tensor:
        x, features = self.stem(_normalised(rgb)), []
        for stage in self.stages:
            features.append(x := stage(x))
        x = self.top(features.pop())
        for side, merge in zip(self.sides, self.merges, strict=True):
            x = merge(side(features.pop()) + functional.interpolate(x, scale_factor=2.0))
        output: Tensor = self.head(x)
        return output


class ReaderNet(nn.Module):
    """Convolutions fold the strip's height away; dilated blocks then compare each place with its neighbours."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.fold = nn.Sequential(
            _conv(3, 16, 3, stride=2),
            _conv(16, 32, 3, stride=(2, 1)),
            _conv(32, 48, 3, stride=(1, 2)),
            _conv(48, 64, 3, stride=(2, 1)),
            _conv(64, 64, 3),
            _conv(64, 64, 3),
            nn.Conv2d(64, 128, (curves.STRIP_HEIGHT // 8, 1), bias=False),
            nn.BatchNorm2d(128),
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.ReLU(), _conv(128, 96, (1, 3), dilation=dilation), nn.Conv2d(96, 128, (1, 3), padding=(0, 1))
            )
            for dilation in (1, 2, 4, 8, 3, 1)
        )
        self.unfold = nn.Sequential(
            nn.BatchNorm2d(128), nn.ReLU(), nn.Upsample(scale_factor=(1.0, 2.0)), _conv(128, 64, (1, 3))
        )
        self.head = _head(64, len(curves.PROBABILITIES), len(curves.VALUES))

    def forward(self, rgb: Tensor) -> Tensor:
        x = self.fold(_normalised(rgb))
        for block in self.blocks:
            x = x + block(x)
        output: Tensor = self.head(self.unfold(x))
        return output


class WithSigmoid(nn.Module):
    """A network as it is exported: its first outputs are probabilities."""

    def __init__(self, network: nn.Module, probabilities: int) -> None:
        super().__init__()
        self.network, self.probabilities = network, probabilities

    def forward(self, rgb: Tensor) -> Tensor:
        raw = self.network(rgb)
        return torch.cat([raw[:, : self.probabilities].sigmoid(), raw[:, self.probabilities :]], dim=1)


def _normalised(rgb: Tensor) -> Tensor:
    # ImageNet's mean and deviation, averaged over the channels.
    return (rgb.permute(0, 3, 1, 2).float() - 114.0) / 58.0


def _conv(inputs: int, outputs: int, kernel: Pair, stride: Pair = 1, dilation: int = 1) -> nn.Module:
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = (height // 2, width // 2 * dilation)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _head(inputs: int, probabilities: int, values: int) -> nn.Module:
    head = nn.Conv2d(inputs, probabilities + values, 1)
    head.bias = nn.Parameter(torch.tensor([-2.5] * probabilities + [0.0] * values))
    return head
