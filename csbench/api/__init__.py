"""What Python callers use. The command line runs on the same engine."""
