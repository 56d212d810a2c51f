"""Training the fast model: two linear heads, compiled to the kernel's tables."""
