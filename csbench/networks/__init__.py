"""Networks and their training. No other room imports PyTorch, and this one only on demand."""
