"""Box damage along a straightened string or conductor."""

from linepatrol.damage.detector import Damage, Detector, Scan

__all__ = ["Damage", "Detector", "Scan"]
