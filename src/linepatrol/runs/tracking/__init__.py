"""Follow strings and defects through a video, so that each is one, however many frames show it."""

from linepatrol.runs.tracking.tracker import Settled, Tracker

__all__ = ["Settled", "Tracker"]
