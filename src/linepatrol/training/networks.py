"""The stages' networks. Each takes uint8 pixels of shape (batch, height, width, 3) and gives raw outputs."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from linepatrol.insulators import curves

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
MEAN, SPREAD = 114, 58  # ImageNet's, averaged over the channels.
Pair = int | tuple[int, int]


class _Encoded(nn.Module):
    """The first stages of an ImageNet MobileNetV4. They have 32, 64, 96 and 128 channels, at strides from 4 to 32."""

    def __init__(self, pretrained: bool, stages: int) -> None:
        super().__init__()
        encoder = timm.create_model(ENCODER, pretrained=pretrained)
        self.stem = nn.Sequential(encoder.get_submodule("conv_stem"), encoder.get_submodule("bn1"))
        self.stages = nn.ModuleList(encoder.get_submodule(f"blocks.{index}") for index in range(stages))

    def features(self, rgb: Tensor) -> list[Tensor]:
        """The stem's, at stride 2, and each stage's."""
        features = [self.stem(_normalised(rgb))]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features


class FinderNet(_Encoded):
    """A small feature pyramid, down to maps at stride 4. Strings and conductors share all but its last step."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__(pretrained, 4)
        self.top = _conv(128, 64, 3)
        self.sides = nn.ModuleList([_conv(96, 64, 1), _conv(64, 48, 1), _conv(32, 24, 1)])
        self.merges = nn.ModuleList(
            [
                nn.Sequential(_conv(64, 64, 3), _conv(64, 48, 3)),
                nn.Sequential(_conv(48, 48, 3), _conv(48, 24, 1)),
                _conv(24, 24, 3),
            ]
        )
        self.head = _head(24, 2, 3)
        self.conductor_top, self.conductor_side = _conv(48, 16, 1), _conv(32, 16, 1)
        self.conductor_head = nn.Sequential(_conv(16, 16, 3), _head(16, 1, 3))

    def forward(self, rgb: Tensor) -> Tensor:
        _, fine, middle, coarse, top = self.features(rgb)
        x = self.merges[0](self.sides[0](coarse) + _doubled(self.top(top)))
        shared, narrow = self.merges[1].children()
        x = shared(self.sides[1](middle) + _doubled(x))
        strings = self.head(self.merges[2](self.sides[2](fine) + _doubled(narrow(x))))
        conductors = self.conductor_head(self.conductor_side(fine) + _doubled(self.conductor_top(x)))
        return torch.cat([strings[:, :2], conductors[:, :1], strings[:, 2:], conductors[:, 1:]], dim=1)


class DetectorNet(_Encoded):
    """Cut at stride 16, since a strip is only a few such cells high. Dilated convolutions reach along it instead."""

    def __init__(self, probabilities: int, values: int, pretrained: bool) -> None:
        super().__init__(pretrained, 3)
        self.top = nn.Sequential(_conv(96, 96, (1, 3), dilation=2), _conv(96, 64, 3))
        self.middle_side, self.middle = _conv(64, 64, 1), nn.Sequential(_conv(64, 48, 3), _conv(48, 32, 3))
        self.fine_side, self.fine = _conv(32, 32, 1), _conv(32, 32, 3)
        self.head = _head(32, probabilities, values, prior=-4.0)

    def forward(self, rgb: Tensor) -> Tensor:
        _, fine, middle, coarse = self.features(rgb)
        x = self.middle(self.middle_side(middle) + _doubled(self.top(coarse)))
        output: Tensor = self.head(self.fine(self.fine_side(fine) + _doubled(x)))
        return output


class UNet(_Encoded):
    """Each step up is joined with the encoder's features of that size, back to the crop's own pixels."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__(pretrained, 3)
        joins = ((96 + 64, 64), (64 + 32, 32), (32 + 32, 16))
        self.ups = nn.ModuleList(
            nn.Sequential(_conv(inputs, outputs, 3), _conv(outputs, outputs, 3)) for inputs, outputs in joins
        )
        self.head = nn.Sequential(nn.Conv2d(16, 4, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, rgb: Tensor) -> Tensor:
        *skips, x = self.features(rgb)
        for up in self.ups:
            x = up(torch.cat([_doubled(x), skips.pop()], dim=1))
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
    return (rgb.permute(0, 3, 1, 2).float() - MEAN) / SPREAD


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


def _conv(inputs: int, outputs: int, kernel: Pair, stride: Pair = 1, dilation: int = 1) -> nn.Module:
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = (height // 2, width // 2 * dilation)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _head(inputs: int, probabilities: int, values: int, prior: float = -2.5) -> nn.Module:
    head = nn.Conv2d(inputs, probabilities + values, 1)
    head.bias = nn.Parameter(torch.tensor([prior] * probabilities + [0.0] * values))
    return head
