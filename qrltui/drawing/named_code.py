"""The name by which cluster/ imports it."""

from ..named_code import named_code as named_code
