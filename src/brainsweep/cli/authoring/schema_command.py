"""`brainsweep schema`."""

import json
from typing import Annotated, Literal

from typer import Argument


def schema(
    kind: Annotated[Literal["case", "config"], Argument(help="The kind of file.")] = "case",
) -> None:
    """Print the JSON Schema of a case or of brainsweep.yaml, for an editor."""
    from brainsweep.cases.as_written import case_schema, config_schema

    print(json.dumps(case_schema() if kind == "case" else config_schema(), indent=2))
