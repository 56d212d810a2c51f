"""Pairs from the sentences and glossary entries that explain them."""
