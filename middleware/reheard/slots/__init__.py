"""Decides which values of a reply fill slots: corrections, choices among a question's options, and unlisted names."""
