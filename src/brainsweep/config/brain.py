"""The `brain:` section of the config."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")

_ID = ("SOURCE_ID", "URI")
_PLACEHOLDERS = {
    "ingest": (*_ID, "TITLE", "CONTENT", "FILE_BASE64", "FILE_NAME", "MEDIA_TYPE"),
    "fetch": _ID,
    "search": ("QUERY", "LIMIT"),
    "delete": (*_ID, "ID"),
}
# Each mapping must use one of each group. Above all, a delete must say what it deletes.
_NEEDED = {
    "ingest": ((*_ID, "FILE_NAME"), ("CONTENT", "FILE_BASE64")),
    "fetch": (_ID,),
    "search": (("QUERY",),),
    "delete": ((*_ID, "ID"),),
}
_PROBE_PLACEHOLDERS = ("SOURCE_ID", "TITLE", "EXCERPT")


def _regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


def _jmespath(expression: str) -> str:
    import jmespath

    try:
        jmespath.compile(expression)
    except jmespath.exceptions.JMESPathError as error:
        raise ValueError(f"not a JMESPath expression: {str(error).splitlines()[0]}") from None
    return expression


_Regex = Annotated[str, AfterValidator(_regex)]
_JmesPath = Annotated[str, AfterValidator(_jmespath)]


def strings_in(value: Any) -> Iterator[str]:
    """Every string among the values of nested lists and mappings."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ToolMapping(_Frozen):
    tool: str = Field(min_length=1, description="The server's own tool.")
    arguments: dict[str, Any] = Field(description="Its arguments, with {{PLACEHOLDERS}}.")

    @property
    def placeholders(self) -> set[str]:
        return {name for text in strings_in(self.arguments) for name in PLACEHOLDER.findall(text)}


class FetchMapping(ToolMapping):
    result: _JmesPath = Field(
        "{content: text}", description="JMESPath from the reply to source_id, title and content."
    )


class SearchMapping(ToolMapping):
    result: _JmesPath | None = Field(
        None, description="JMESPath from the reply to a list of hits. Without it: the whole reply."
    )
    complete: bool = Field(False, description="The tool returns every match, not the best few.")
    max_limit: int = Field(1000, ge=1, description="The largest {{LIMIT}} that the tool honours.")
    probe: str | None = Field(
        "{{EXCERPT}}", description="A query that finds a document once it is indexed."
    )


class BrainConfig(_Frozen):
    """Someone's own MCP server, in place of the built-in brain."""

    url: str | None = Field(None, description="A streamable HTTP endpoint.")
    headers: dict[str, str] = Field({}, description="For url. ${VAR} reads the environment.")
    command: tuple[str, ...] | None = Field(
        None, min_length=1, description="A stdio server: the program and its arguments."
    )
    env: dict[str, str] = Field({}, description="For command. ${VAR} reads the environment.")
    cwd: str | None = Field(None, description="The folder in which command starts.")

    ingest: ToolMapping | None = None
    fetch: FetchMapping | None = None
    search: SearchMapping | None = None
    delete: ToolMapping | None = None
    tools: tuple[str, ...] = Field((), description="Read tools to give the executor as they are.")
    source_id_pattern: _Regex | None = Field(
        None, description="Finds a source id in a path or a text; its first group, if it has one."
    )
    missing: _Regex = Field(
        r"not found|no such|no (document|result|match)|does ?n.t exist|ENOENT",
        description="An error that only means that there is no such document.",
    )
    mistakes: _Regex = Field(
        r"invalid (argument|param|input|query|path|uri)|validation error|syntax error"
        r"|access denied|EISDIR|ENOTDIR|ENAMETOOLONG",
        description="An error that the caller's arguments caused.",
    )

    timeout: float = Field(30, gt=0, le=3600, description="Seconds for a call, or to connect.")
    index_timeout: float = Field(
        30, ge=0, le=3600, description="Seconds for a write to show in fetch and search."
    )
    reconnect_timeout: float = Field(
        60, ge=0, le=86_400, description="Seconds for which trials wait out an outage."
    )
    serial_writes: bool | None = Field(
        None, description="Nothing runs beside a write. Default: true for command."
    )
    one_at_a_time: bool | None = Field(
        None, description="Plant one fixture at a time. Default: when results cannot be split."
    )
    leave_documents: bool = Field(False, description="Accept a server that cannot delete.")

    @model_validator(mode="after")
    def _check_transport(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise ValueError("give either url or command")
        if self.url is not None and not self.url.lower().startswith(("http://", "https://", "${")):
            raise ValueError("url must start with http:// or https://")
        if self.url is not None and (self.env or self.cwd):
            raise ValueError("env and cwd go with command; a url takes headers")
        if self.command is not None and self.headers:
            raise ValueError("headers go with url; a command takes env")
        return self

    @model_validator(mode="after")
    def _check_placeholders(self) -> Self:
        for name, known in _PLACEHOLDERS.items():
            if (mapping := getattr(self, name)) is None:
                continue
            _refuse_unknown(f"{name}.arguments", mapping.placeholders, known)
            for group in _NEEDED[name]:
                if mapping.placeholders.isdisjoint(group):
                    raise ValueError(f"{name}.arguments must use {_spell(group, ' or ')}")
        if self.search and self.search.probe:
            used = set(PLACEHOLDER.findall(self.search.probe))
            _refuse_unknown("search.probe", used, _PROBE_PLACEHOLDERS)
        return self

    @property
    def writes_alone(self) -> bool:
        return self.command is not None if self.serial_writes is None else self.serial_writes

    @property
    def plants_alone(self) -> bool:
        """Whether other fixtures could show in a result, or crowd the model's own out of it."""
        if self.one_at_a_time is not None:
            return self.one_at_a_time
        if self.tools:
            return True
        search = self.search
        return search is not None and not (
            search.result and (search.complete or "LIMIT" in search.placeholders)
        )

    @property
    def needs_one_worker(self) -> bool:
        return self.command is not None or self.writes_alone or self.plants_alone


def _refuse_unknown(key: str, used: set[str], known: tuple[str, ...]) -> None:
    if unknown := sorted(used.difference(known)):
        raise ValueError(f"{key} cannot use {{{{{unknown[0]}}}}}; it takes {_spell(known, ', ')}")


def _spell(names: tuple[str, ...], separator: str) -> str:
    return separator.join(f"{{{{{name}}}}}" for name in names)
