"""From a stage's own score to the chance that a finding is right, and back."""

import math

from pydantic import BaseModel, PositiveFloat


class Calibration(BaseModel):
    """Platt's scaling: a straight line between log-odds. It keeps the order of one kind's findings."""

    slope: PositiveFloat = 1
    intercept: float = 0

    def confidence(self, score: float) -> float:
        return _along(score, self.slope, self.intercept)

    def score(self, confidence: float) -> float:
        return _along(confidence, 1 / self.slope, -self.intercept / self.slope)


def _along(value: float, slope: float, intercept: float) -> float:
    if not 0 < value < 1:
        return value
    return (1 + math.tanh((slope * math.log(value / (1 - value)) + intercept) / 2)) / 2
