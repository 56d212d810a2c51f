"""Artifacts, runs and the model registry."""
