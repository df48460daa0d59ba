"""Case files, and the fixtures made from them."""
