"""The CRF of Fang et al., and its rules."""
