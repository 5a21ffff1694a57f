"""Find defects on overhead power lines in drone photos."""
