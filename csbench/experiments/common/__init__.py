"""What several kinds of experiment share."""
