"""Measures whether a language model answers from a knowledge base, and only from it."""
