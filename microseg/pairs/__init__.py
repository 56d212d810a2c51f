"""The dictionary: read, search, mine, discover, clean."""
