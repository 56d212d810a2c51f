"""Likely new words in raw posts."""
