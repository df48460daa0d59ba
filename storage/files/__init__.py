"""A store's files: where they are kept, what they are named, and how they are written.

Start at `objects`, which has the interface and the local folder. `s3` is the same for a bucket.
"""
