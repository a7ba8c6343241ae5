"""Settings are declared once; YAML checking, ROS parameters and the reference all read them."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from rl_common.errors import InputError


def setting(default: Any, description: str, unit: str = "", **bounds: Any) -> Any:
    """Declare a setting. Bounds are pydantic's (`gt`, `ge`, `le`); a default of ... is required."""
    return Field(default, description=description, json_schema_extra={"unit": unit}, **bounds)


def unknown_name(kind: str, name: object, known: Iterable[str]) -> str:
    """Describe a misspelt name, with the likeliest fix."""
    names = list(known)
    close = difflib.get_close_matches(str(name).lower(), names, n=1)
    fix = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(names)}"
    return f"unknown {kind} '{name}'; {fix}"


def lowered(values: Mapping[Any, Any], source: object) -> dict[str, Any]:
    """The same values, under keys in lower case."""
    plain = {str(key).lower(): value for key, value in values.items()}
    if len(plain) < len(values):
        raise InputError(f"{source}: a key is given twice, in different letter case")
    return plain


class Settings(BaseModel):
    """Immutable, checked settings. Keys and choices may be typed in any letter case."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(self._explain(error)) from None

    @classmethod
    def parse(cls, values: Mapping[Any, Any], source: object) -> Self:
        """Check values that a user wrote in `source`, which the message then names."""
        given = lowered(values, source)
        try:
            return cls(**given)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

    @classmethod
    def check(cls, key: str, value: Any, source: object) -> Any:
        """One value in the plain form of its declared type."""
        return cls.parse({key: value}, source).model_dump(mode="json")[key]

    def only(self, kind: "type[Settings]") -> dict[str, Any]:
        """The values of the settings that `kind` declares."""
        return {name: getattr(self, name) for name in kind.model_fields}

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and annotation in (int, float):
            raise ValueError("should be a number")
        if isinstance(value, str) and get_origin(annotation) is Literal:
            return next((c for c in get_args(annotation) if str(c) == value.lower()), value)
        return value

    @classmethod
    def _explain(cls, error: ValidationError) -> str:
        # A misspelt key also makes its twin go missing: the misspelling is the cause.
        problem = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        key = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if problem["type"] == "extra_forbidden":
            return unknown_name("setting", key, cls.model_fields)
        if problem["type"] == "missing":
            return f"'{key}' is missing"
        if not key or isinstance(problem["input"], dict):
            return f"{key}: {message}" if key else message
        return f"'{key}' is {problem['input']!r:.60}: {message}"
