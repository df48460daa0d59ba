"""The store: immutable Parquet in a folder or a bucket, read through DuckDB."""
