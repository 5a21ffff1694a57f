"""Adapt a pack to a user's own labelled photos."""

from linepatrol.training.fine_tuning.run import Outcome, fine_tune

__all__ = ["Outcome", "fine_tune"]
