"""The input channels of the classifier. Each has its own CNN ensemble. Stored keys contain these names."""

WORDS = "words"  # MiniLM's contextual embeddings or, in the paper preset, word vectors
STATIC_TOKENS = "static_tokens"  # MiniLM's token embeddings, without its transformer layers
PHONEMES = "phonemes"
DIALOGUE = "dialogue"  # the prompt and the requested slot

WORD_CHANNELS = (WORDS, STATIC_TOKENS)
ALL_CHANNELS = (*WORD_CHANNELS, PHONEMES, DIALOGUE)
