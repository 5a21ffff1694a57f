"""ImageNet encoders, from Hugging Face."""

from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch import Tensor, nn
from torchvision.models import vgg

VGG_STEM_LAYERS = 10  # Its first two blocks.
_MEAN, _DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


def normalised(rgb: Tensor) -> Tensor:
    """From uint8 pixels of shape (batch, height, width, 3)."""
    pixels = rgb.float()
    return ((pixels - pixels.new_tensor(_MEAN)) / pixels.new_tensor(_DEVIATION)).permute(0, 3, 1, 2)


def load_imagenet(encoder: nn.Module, name: str, prefix: str = "") -> None:
    """torchvision's first weights, which are what papers of this kind start from."""
    with safe_open(hf_hub_download(f"timm/{name}.tv_in1k", "model.safetensors"), "pt") as file:
        wanted = [key for key in encoder.state_dict() if not key.endswith("num_batches_tracked")]
        encoder.load_state_dict({key: file.get_tensor(prefix + key) for key in wanted})


def vgg16(pretrained: bool) -> nn.Sequential:
    """Its thirteen convolutions and five poolings."""
    layers: nn.Sequential = vgg.make_layers(vgg.cfgs["D"])
    if pretrained:
        load_imagenet(layers, "vgg16", "features.")
    else:
        start_at_random(layers)
    return layers


def start_at_random(network: nn.Module) -> None:
    """He's start, without which the signal dies in a deep stack that has no batch norm."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
