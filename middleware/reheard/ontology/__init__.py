"""The domain vocabulary of a bot: terms and triples, their readers, and a term index."""

from reheard.ontology.nlu_reader import parse_example, read_nlu
from reheard.ontology.readers import build_ontology
from reheard.ontology.terms import Example, NluData, Ontology, Term, Triple
from reheard.ontology.text_reader import Sentences, read_sentences

__all__ = [
    "Example",
    "NluData",
    "Ontology",
    "Sentences",
    "Term",
    "Triple",
    "build_ontology",
    "parse_example",
    "read_nlu",
    "read_sentences",
]
