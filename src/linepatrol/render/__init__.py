"""Rendered pictures with exact labels, for training and for the demo."""
