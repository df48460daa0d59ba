"""The shape in which documents and tool calls are handed to a team's functions."""

from typing import Any


class Record(dict[str, Any]):
    """A mapping whose keys can be read as attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None
