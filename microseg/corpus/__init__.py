"""Segmented corpora: sources, readers, splits and substitution."""
