"""The two papers' networks, and those that they are compared with. docs/papers.md maps them to the text."""
