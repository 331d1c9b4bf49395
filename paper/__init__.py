"""results/: the runs of reproduce.sh as figures, tables, and a page of computed verdicts."""
