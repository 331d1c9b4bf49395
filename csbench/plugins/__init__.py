"""Pluggable parts: how a config names them, how they are built, and what they can do."""
