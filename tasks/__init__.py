"""The stages of a trial, each a plain function."""
