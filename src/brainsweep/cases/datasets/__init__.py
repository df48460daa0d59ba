"""Makes cases of a file of questions. Start at `dataset`; `rows` reads the file."""
