"""The commands that read the store: lists, SQL, reports, comparisons and the gate."""
