"""Lets a test pass a deadline when it is ready to, and not when the machine gets there."""

import asyncio


def skip_ahead(seconds):
    """Move the running loop's clock on, for good."""
    loop = asyncio.get_running_loop()
    time = loop.time
    loop.time = lambda: time() + seconds
