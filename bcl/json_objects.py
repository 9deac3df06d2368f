"""The type of a JSON object that comes from outside."""

from collections.abc import Mapping
from typing import Any

# Only the code that reads such an object can tell its shape, so that code must check it.
Json = Mapping[str, Any]
