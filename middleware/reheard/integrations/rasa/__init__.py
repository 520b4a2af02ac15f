"""Rasa's file formats and REST API. These modules do not import Rasa."""
