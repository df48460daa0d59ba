"""One run's results for people: in the terminal, and as one file to pass on.

Start at `summary`, which `terminal` prints. `one_file` packs the viewer's pages.
"""
