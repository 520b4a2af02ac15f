"""Text-to-speech (TTS) engines, and synthetic background noise."""
