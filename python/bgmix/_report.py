"""Results that are both data and text."""

import json
from typing import Any


class Report(dict[str, Any]):
    """A dict of findings, which prints as the tables of the Rust examples."""

    def __init__(self, as_json: str, text: str) -> None:
        super().__init__(json.loads(as_json))
        self._text = text

    def __repr__(self) -> str:
        return self._text
