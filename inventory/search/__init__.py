"""Find the items that fit a question."""
