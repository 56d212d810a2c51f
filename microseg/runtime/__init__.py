"""Segmenting text with a stored model. Nothing here imports torch or Prefect."""
