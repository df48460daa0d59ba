"""The documents that a trial sees beside its fixture.

A look-alike borrows a case's words but only ever talks about the words, as an index card or a
style note does. It states nothing about their subject, so it cannot answer or contradict.
"""
# ruff: noqa: E501

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import count, islice, pairwise

from brainsweep.cases.matching import contains, fold
from brainsweep.cases.skeleton import skeleton
from brainsweep.errors import FixtureError
from brainsweep.records.case import Case, FixtureSpec
from brainsweep.records.fixture import Document, Noise

MAX_LOOK_ALIKES = 1000

# No digit, number word, name, date, colour, yes or no stands here: any of them could be an answer.
_NOTES = (
    ("Index card: {}", "This card files the heading '{}' in the subject index. It serves cataloguing only, and carries nothing further about the subject itself."),
    ("Style note on {}", "In running prose, write '{}' in full and without italics. This guidance concerns typography alone, and leaves the meaning untouched."),
    ("Search log: {}", "Somebody typed '{}' into the intranet search box. The log keeps queries as they were typed, without whatever results came back."),
    ("Glossary request: {}", "A reader asked for '{}' to be added to the glossary. The request awaits an editor, and proposes nothing by way of a definition."),
    ("Translation queue: {}", "The wording '{}' sits in the queue for translation. Translators receive it stripped of context, so this ticket holds merely the wording."),
    ("Folder label: {}", "Adhesive labels reading '{}' were printed for the filing cabinets. This slip concerns the stationery, rather than anything filed behind it."),
    ("Spelling list: {}", "The spelling checker accepts '{}' without complaint. Inclusion in its dictionary implies nothing beyond the spelling being familiar."),
    ("Tag tidying: {}", "Variants of the tag '{}' were merged during routine tidying of the wiki. Tagged pages kept their text exactly as it stood."),
    ("Layout sample: {}", "This sample shows how the heading '{}' looks in the house typeface. Its body is filler, supplied so that designers can judge the margins."),
    ("Dictation drill: {}", "Speakers read '{}' aloud while tuning the dictation software. The phrase was picked for its sounds, irrespective of its sense."),
    ("Autocomplete entry: {}", "The search box suggests '{}' as people begin typing. Suggestions derive from earlier queries, and vouch for nothing about any page."),
    ("Typing exercise: {}", "Learners copy out '{}' to practise at the keyboard. The exercise measures accuracy of typing, and teaches nothing about the topic."),
)  # fmt: skip
_GENERAL_WORDS = "archive handbook memo outline bulletin agenda inventory procedure".split()  # noqa: SIM905
_COMMON = re.compile(
    "the|and|for|are|was|were|has|have|had|does|did|can|not|its|his|her|you|your|our|their|they|"
    "that|this|these|those|with|from|into|about|than|then|there|what|which|who|whom|whose|when|"
    "where|why|how|many|much|any|all|will|would|should|been|but|give|according"
)
_PLACEHOLDER = re.compile(r"<[^<>]*>|\{\{[^{}]*\}\}")
_QUOTED = re.compile(r"""(["'])(.*?)\1""")
_QUOTED_TITLE = re.compile(r'title"?\s*:\s*"([^"\n]+)"')
_SPACELESS = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
# Few enough that a search for any word still has room for the real document among five hits.
_USES_OF_A_WORD = 3


def noise_for(case: Case, noise_folders: Mapping[str, tuple[Document, ...]]) -> Noise:
    """The same documents for every repetition and seed."""
    if isinstance(case.noise, str):
        return _keyed(noise_folders[case.noise])
    return _keyed(tuple(islice(_look_alikes(case, case.noise), case.noise)))


@lru_cache(maxsize=16)
def _keyed(documents: tuple[Document, ...]) -> Noise:
    digest = hashlib.sha256()
    for document in documents:
        digest.update(f"{document.source_id}\0{document.title}\0{document.content}\0".encode())
    return Noise(digest.hexdigest()[:16], documents)


def _look_alikes(case: Case, wanted: int) -> Iterator[Document]:
    try:
        spec = skeleton(case)
    except FixtureError:  # only a model can make this fixture
        spec = FixtureSpec(documents=(), questions=(), expected_answers=())
    answers = _possible_answers(case, spec)
    taken = fold(" ".join(answers))
    words = [word for word in _vocabulary(case, spec) if fold(word) not in taken]
    for number, subject in enumerate(islice(_subjects(words), 2 * wanted + len(_NOTES))):
        title, content = (part.format(subject) for part in _NOTES[number % len(_NOTES)])
        if not any(contains(f"{title}\n{content}", answer) for answer in answers):
            code = hashlib.sha256(f"{number} {subject}".encode()).hexdigest()[:10]
            yield Document(f"KB-{code}", title, content)


def _possible_answers(case: Case, spec: FixtureSpec) -> set[str]:
    """Answers and decoys as written, and the short texts from which `values` may choose one."""
    choices = (found[2] for value in case.values.values() for found in _QUOTED.finditer(value))
    return {
        *(text for key in spec.expected_answers for text in (*key.correct_answer, *key.decoys)),
        *(text for text in choices if 0 < len(text.split()) < 4 and any(_words(text.lower()))),
    }


def _subjects(words: list[str]) -> Iterator[str]:
    """Neighbouring words in pairs, then each alone, then words that belong to no case."""
    uses = dict.fromkeys(words, _USES_OF_A_WORD)
    if len(words) > 2:
        for pair in pairwise(words):
            uses.update({word: uses[word] - 1 for word in pair})
            yield " ".join(pair)
    for word, left in uses.items():
        yield from [word] * left
    for number in count():
        yield _GENERAL_WORDS[number // len(_NOTES) % len(_GENERAL_WORDS)]


def _vocabulary(case: Case, spec: FixtureSpec) -> list[str]:
    """Words of the questions and titles that the documents hold too.

    A word that only a question holds would lead a search to the noise and never to the answer.
    """
    titles = [document.title for document in spec.documents] or _QUOTED_TITLE.findall(
        case.setup_instructions or ""
    )
    texts = [*titles, *(document.content for document in spec.documents), *case.values.values()]
    held = _PLACEHOLDER.sub(" ", " ".join(texts)).lower()
    phrases = _PLACEHOLDER.sub(" ", " ".join([*spec.questions, *titles]))[:2000].lower()
    return [word for word in dict.fromkeys(_words(phrases)) if word in held]


def _words(text: str) -> Iterator[str]:
    letters = (char if unicodedata.category(char)[0] in "LMN" else " " for char in text)
    for word in re.sub(f"({_SPACELESS}+)", r" \1 ", "".join(letters)).split():
        if re.match(_SPACELESS, word):
            parts = [word[start : start + 2] for start in range(0, len(word) - 1, 2)]
        else:
            parts = [word] if len(word) > 2 and not _COMMON.fullmatch(word) else []
        yield from (part for part in parts if not any(map(str.isnumeric, part)))
