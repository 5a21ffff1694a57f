"""Load a model pack and run it on the best engine."""

from linepatrol.runtime.engines import ENGINES, Model, load_model
from linepatrol.runtime.pack import SHIPPED_PACK, Manifest, Pack, Stage

__all__ = ["ENGINES", "SHIPPED_PACK", "Manifest", "Model", "Pack", "Stage", "load_model"]
