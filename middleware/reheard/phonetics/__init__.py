"""Pronunciations, phonetic distance, and an index for approximate phonetic search.

Stored models depend on the phoneme order, pronunciations and confusion costs. See `reheard.storage.FRONT_END_VERSION`.
"""
