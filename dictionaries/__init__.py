"""The packaged pair lists."""
