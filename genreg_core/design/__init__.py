"""Effects to terms: learned once from the training rows, replayed on new ones."""
