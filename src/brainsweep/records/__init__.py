"""The frozen records that every layer shares."""
