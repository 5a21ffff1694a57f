"""Train, score and tabulate the two papers' systems."""
