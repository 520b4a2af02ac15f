"""Adapters for the file formats and APIs of other systems."""
