"""Tokens, character classes, protected spans and user words."""
