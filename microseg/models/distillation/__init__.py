"""The teacher, and the stages by which it labels raw text for a student."""
