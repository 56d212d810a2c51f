"""Active learning: questions about single gaps, and their answers."""
