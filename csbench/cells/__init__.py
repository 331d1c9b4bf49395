"""The computations that experiments are made of: trials, designs, decodes and their scores."""
