"""Reads the XML of a Word file as Word shows it. Start at `story`."""
