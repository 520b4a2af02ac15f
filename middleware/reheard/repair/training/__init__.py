"""Training of the repair models."""
