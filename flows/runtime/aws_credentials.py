"""Carries the driver's access to an S3 store over to the workers."""

import os
from collections.abc import Mapping

_CREDENTIALS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_ENDPOINT = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3")
_REGION = ("AWS_REGION", "AWS_DEFAULT_REGION")


def of_the_driver() -> dict[str, str]:
    """The AWS variables of this process, to be sent to the workers."""
    names = (*_CREDENTIALS, *_ENDPOINT, *_REGION)
    return {name: os.environ[name] for name in names if name in os.environ}


def adopt(driver: Mapping[str, str]) -> None:
    """Take over the driver's AWS variables on a worker.

    The driver's keys are known to work, but a node may reach the store by another address.

    Each group is taken whole or not at all: half of one key and half of another opens nothing.
    """
    if "AWS_ACCESS_KEY_ID" in driver:
        for name in _CREDENTIALS:
            os.environ.pop(name, None)
    for group in (_CREDENTIALS, _ENDPOINT, _REGION):
        if not any(name in os.environ for name in group):
            os.environ.update({name: driver[name] for name in group if name in driver})
