"""A Chinese microblog word segmenter that keeps up with slang."""
