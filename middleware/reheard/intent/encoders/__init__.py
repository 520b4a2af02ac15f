"""Encoders from text and dialogue state to network inputs."""
