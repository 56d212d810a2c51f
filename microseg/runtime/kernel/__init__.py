"""Every line of numba and every raw pointer. README.md here gives the memory rules."""
