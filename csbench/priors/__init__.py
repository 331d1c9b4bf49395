"""What methods know of signals before they measure: bases, and models learned from data."""
