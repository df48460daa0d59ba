"""Cases and settings in the shape that users write them: as JSON, and as JSON Schema."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from brainsweep.config.schema import Config
from brainsweep.config.validation import writable
from brainsweep.records.case import Case

_NO_DATA = {"__all__": {"data"}}
_INSTRUCTIONS = ("execution_instructions", "judge_instructions")


def case_as_written(case: Case) -> dict[str, Any]:
    """Every key with its default applied. Where and how the file was saved is left out."""
    written = case.model_dump(
        mode="json",
        include={*writable(Case), "level"},
        exclude={
            "fixture": {"documents": _NO_DATA, "changes": {"__all__": {"documents": _NO_DATA}}}
        },
        exclude_none=True,
    )
    for expected in written.get("fixture", {}).get("expected_answers", ()):
        for key in ("correct_answer", "required_label"):
            if isinstance(expected[key], list) and len(expected[key]) < 2:
                expected[key] = next(iter(expected[key]), None)
    return written


def case_schema() -> dict[str, Any]:
    schema = _schema(Case, "brainsweep case")
    schema["required"] = [key for key in schema["required"] if key not in _INSTRUCTIONS]
    schema["anyOf"] = [{"required": [key]} for key in ("setup_instructions", "fixture", "dataset")]
    return schema


def config_schema() -> dict[str, Any]:
    schema = _schema(Config, "brainsweep settings")
    properties = schema["properties"]
    named = properties["models"]
    properties["models"] = {
        "description": named.pop("description"),
        "anyOf": [named, *properties["model"]["anyOf"]],
    }
    for key in [key for key in properties if "_" in key]:
        properties[key.replace("_", "-")] = {"$ref": f"#/properties/{key}"}
    return schema


def _schema(model: type[BaseModel], title: str) -> dict[str, Any]:
    schema = model.model_json_schema(schema_generator=_ForEditors)
    schema.pop("description", None)  # the class's docstring, which is not meant for users
    return {"$schema": _ForEditors.schema_dialect, **schema, "title": title}


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        # An editor takes an unquoted 007 or true for what it looks like; the loader, for text.
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}
