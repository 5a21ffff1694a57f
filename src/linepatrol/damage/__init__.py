"""Box damage along a straightened string or conductor."""

from linepatrol.damage.detector import Damage, Detector, Scan
from linepatrol.damage.objects import ObjectFinder

__all__ = ["Damage", "Detector", "ObjectFinder", "Scan"]
