"""The audit's words: what is asked, a field's name, a difference, and the keys of the JSON."""

from typing import Any

# A batch or a document as a record stores it. docs/reference/record-format.md has the keys.
Frame = dict[str, Any]
