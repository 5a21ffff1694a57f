"""The segmenters. Each takes uint8 pixels of shape (batch, side, side, 3), and gives one map of logits."""

from itertools import pairwise

import segmentation_models_pytorch as smp
import torch
from torch import Tensor, nn

from linepatrol.training.published.encoders import load_imagenet, normalised, start_at_random, vgg16


class _Up(nn.Module):
    def __init__(self, below: int, skip: int, outputs: int, norm: bool) -> None:
        super().__init__()
        self.grow, self.refine = nn.ConvTranspose2d(below, outputs, 2, 2), _two_convs(outputs + skip, outputs, norm)

    def forward(self, below: Tensor, skip: Tensor) -> Tensor:
        refined: Tensor = self.refine(torch.cat([self.grow(below), skip], dim=1))
        return refined


class _UNet(nn.Module):
    """Each pooling of the encoder is undone by a transposed convolution, and joined with what went into it."""

    def __init__(self, encoder: nn.Sequential, channels: list[int], widths: list[int], norm: bool) -> None:
        """`channels` are the encoder's at each size, and `widths` the decoder's. Both start at the smallest."""
        super().__init__()
        self.encoder = encoder
        self.ups = nn.ModuleList(
            _Up(*sizes, norm) for sizes in zip([channels[0], *widths[:-1]], channels[1:], widths, strict=True)
        )
        self.head = nn.Conv2d(widths[-1], 1, 1)
        start_at_random(self.ups)

    def forward(self, rgb: Tensor) -> Tensor:
        x, skips = normalised(rgb), []
        for layer in self.encoder:
            skips += [x] * isinstance(layer, nn.MaxPool2d)
            x = layer(x)
        for up in self.ups:
            x = up(x, skips.pop())
        logits: Tensor = self.head(x)
        return logits


def vgg_unet(pretrained: bool) -> nn.Module:
    """Paper A, section 2.2.2 and figure 4. It gives no widths for the decoder."""
    return _UNet(vgg16(pretrained), [512, 512, 512, 256, 128, 64], [512, 256, 128, 64, 32], norm=False)


def plain_unet(pretrained: bool) -> nn.Module:
    """Ronneberger's widths, padded and with batch norm. There are no ImageNet weights for it."""
    widths = [64, 128, 256, 512, 1024]
    encoder = nn.Sequential(_two_convs(3, widths[0], True))
    for inputs, outputs in pairwise(widths):
        encoder.extend([nn.MaxPool2d(2), _two_convs(inputs, outputs, True)])
    return _UNet(encoder, widths[::-1], widths[-2::-1], norm=True)


class OnResNet(nn.Module):
    """Paper B's U-Net of section 3.2, or the DeepLabV3 of its table 2."""

    def __init__(self, architecture: str, encoder: str, pretrained: bool) -> None:
        super().__init__()
        self.model = smp.create_model(architecture, encoder, encoder_weights=None)
        if pretrained:
            load_imagenet(self.encoder, encoder)

    @property
    def encoder(self) -> nn.Module:
        return self.get_submodule("model.encoder")

    def forward(self, rgb: Tensor) -> Tensor:
        logits: Tensor = self.model(normalised(rgb))
        return logits


def _two_convs(inputs: int, outputs: int, norm: bool) -> nn.Sequential:
    layers = nn.Sequential()
    for channels in (inputs, outputs):
        layers.append(nn.Conv2d(channels, outputs, 3, padding=1, bias=not norm))
        layers.extend([nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)] if norm else [nn.ReLU(inplace=True)])
    return layers
