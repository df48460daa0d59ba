"""Where the answers of a sheet without contexts stand: in a folder, or in the team's own brain."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from unicodedata import normalize

from brainsweep.cases.datasets.cells import Cells
from brainsweep.config.validation import suggestion


class Knowledge:
    """`source_ids` are those of a folder's documents. A brain's own are not known."""

    def __init__(self, source_ids: Iterable[str] | None) -> None:
        self._ids = None if source_ids is None else list(source_ids)
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for source_id in self._ids or ():
            path = PurePosixPath(_plain(source_id))
            for name in {str(path), path.name, path.stem}:
                self._by_name[name].append(source_id)

    def sources(self, row: Cells) -> tuple[str, ...]:
        """The source ids of the files that a row names."""
        written = row.texts("file") or row.text("file").split("\n")
        names = list(filter(None, (row.as_text(each, "file") for each in written)))
        if self._ids is None:
            return tuple(names)
        return tuple(self._source_id(name, row) for name in names)

    def _source_id(self, name: str, row: Cells) -> str:
        """A file may be named by its path, also from above the folder, or by its name alone."""
        parts = PurePosixPath(_plain(name)).parts[-50:]
        for path in ("/".join(parts[start:]) for start in range(len(parts))):
            if found := self._by_name.get(path):
                found = [each for each in found if _plain(each) == path] or found
                if len(found) > 1:
                    raise row.error(f"{name!r} could be {' or '.join(found[:5])}; write the path")
                return found[0]
        hint = suggestion(name, self._ids or (), "it has:")
        raise row.error(f"the noise folder has no document {name!r}; {hint}")


def _plain(name: str) -> str:
    return normalize("NFC", name).casefold().replace("\\", "/")
