"""Text to mine, from wikis and search engines."""
