"""Saved rows to summaries, figures and HTML: the only code that knows matplotlib."""
