"""Word, PDF and text files: reading them, and writing invented content into them."""
