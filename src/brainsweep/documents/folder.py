"""A folder of the user's documents."""

from dataclasses import replace
from pathlib import Path

from brainsweep.config.files import MB, walk
from brainsweep.documents.formats import FORMATS, read_document
from brainsweep.errors import InputError
from brainsweep.records.fixture import Document

_MAX_TEXT = 200 * MB  # characters


def read_folder(path: Path | str) -> tuple[Document, ...]:
    """The text of each document under a folder. Its source id is its path from there."""
    folder = Path(path)
    documents = []
    size = 0
    for file in walk(folder):
        if file.suffix.lower() in FORMATS:
            document = read_document(file, file.relative_to(folder).as_posix())
            if (size := size + len(document.content)) > _MAX_TEXT:
                raise InputError(f"is over the limit of {_MAX_TEXT // MB} MB of text", folder)
            documents.append(replace(document, format="text", data=None))
    if not documents:
        raise InputError(f"holds no document ({', '.join(FORMATS)})", folder)
    return tuple(documents)
