"""Text normalization, phrase matching and N-best posteriors."""
