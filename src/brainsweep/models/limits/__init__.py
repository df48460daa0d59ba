"""Holds each model's concurrency and rate limits over a whole cluster.

The driver's `allocator` hands out `leases`, and each worker's `throttle` keeps to its own.
"""
