"""A folder of the user's documents."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from brainsweep.config.files import MB, walk
from brainsweep.documents.formats import FORMATS, read_document
from brainsweep.errors import InputError
from brainsweep.records.fixture import Document

_MAX_TEXT = 200 * MB  # characters


def read_folder(
    path: Path | str,
    leave_out: Collection[str] = (),
    unreadable: Callable[[str, InputError], None] | None = None,
) -> tuple[Document, ...]:
    """The text of each document under a folder. Its source id is its path from there.

    A file that cannot be read is an error, unless `unreadable` is there to be told of it.
    """
    folder = Path(path)
    documents = []
    size = 0
    for file in walk(folder):
        source_id = file.relative_to(folder).as_posix()
        if file.suffix.lower() in FORMATS and source_id not in leave_out:
            try:
                document = read_document(file, source_id)
            except InputError as error:
                if not unreadable:
                    raise
                unreadable(source_id, error)
                continue
            if (size := size + len(document.content)) > _MAX_TEXT:
                raise InputError(f"is over the limit of {_MAX_TEXT // MB} MB of text", folder)
            documents.append(replace(document, format="text", data=None))
    if not documents:
        raise InputError(f"holds no document ({', '.join(FORMATS)})", folder)
    return tuple(documents)
