"""The model kinds. Each module has Settings, fit and load."""
