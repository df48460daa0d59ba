"""The store: immutable Parquet in a folder or a bucket, read through DuckDB.

Start at `store`. `tables` defines the columns, and `files/` keeps the files. `writer` adds rows,
`compact` merges them, and `query/` reads them through the views in `sql/`.
"""
