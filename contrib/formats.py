"""Writes the JSON Schema of each kind of record into `notes/schemas/`. Run it with `make formats`."""

from __future__ import annotations

import json
from pathlib import Path

from gitext.project import validation
from gitext.project.records.kinds import KINDS
from gitext.project.records.model import Record

FOLDER = Path(__file__).parents[1] / "notes" / "schemas"


def schemas() -> dict[str, str]:
    """Returns the text of each schema, by file name."""
    return {f"{name}.json": json.dumps(_schema(kind), indent=2) + "\n" for name, kind in KINDS.items()}


def _schema(kind: type[Record]) -> dict[str, object]:
    schema = validation.json_schema(kind, "ignore")
    # The model fills `kind` in, but a stored line must say it.
    schema["required"] = ["kind", *schema["required"]]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, text in schemas().items():
        (FOLDER / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
