"""The results format: what a run stores, and reading it back. Nothing here runs stored code."""
