"""Networks, their samples, one loop and export. Needs the `train` extra."""
