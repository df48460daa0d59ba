"""Word, PDF and text files: reading them, and writing invented content into them.

Start at `formats`, which picks the reader for a file. `word` and `pdf_pages` hold what `docx` and
`pdf` need in order to read a page as a person sees it.
"""
