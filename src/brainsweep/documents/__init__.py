"""Word, PDF and text files: reading them, and writing invented content into them.

Start at `formats`, which picks the reader for a file.
"""
