"""Training each kind of model."""

import os

# OpenMP reads this once, when torch is imported. By default its idle threads spin, which on a busy machine takes
# ten times the processor time.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
