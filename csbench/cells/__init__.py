"""The pipeline's steps as units of work that a run stores and shares."""
