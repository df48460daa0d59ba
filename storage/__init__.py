"""The store: immutable Parquet in a folder or a bucket, read through DuckDB.

Start at `store`. `tables` defines the columns and `layout` the files' names. `writer` adds rows,
`compact` merges files, and `query/` reads them through the views in `sql/`.
"""
