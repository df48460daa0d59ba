"""Reads a PDF's page as a person sees it, and finds what cannot be read. Start at `page_text`."""
