"""Readers for input files: text, CSV tables, YAML and utterance rows."""
