"""The microseg command."""
