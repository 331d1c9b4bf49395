"""Cells to rows: in parallel, isolated from each other, stored as they arrive."""
