"""Exposes each field of a settings struct as a flag, an environment variable and a TOML key.

A field `max_chg` is `--max-chg`, `LIVEGIST_MAX_CHG` and `max_chg = ...` in the file that
`--config` or `LIVEGIST_CONFIG` names. A flag overrides a variable, which overrides the file.
"""

import argparse
import os
import re
import tomllib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, inspect

from ..processors.errors import LivegistError

# One file configures all commands, so a key is valid if a struct in any of these modules has it.
_SETTINGS_MODULES = (
    "..processors.settings",
    "..streams.audio.settings",
    "..streams.gateway.settings",
    "..streams.kafka.settings",
    "..streams.kafka.lag.settings",
    "..streams.telemetry.settings",
    "..web.exports.settings",
)
_REPEATABLE_TYPES = inspect.CollectionType, inspect.DictType


def add_settings(parser: argparse.ArgumentParser, *groups: type[Struct]) -> None:
    """Add `--config` and the flags of `groups`. Call it once per parser."""
    parser.add_argument("--config", metavar="FILE", help="a TOML file of settings")
    for group in groups:
        section = parser.add_argument_group((group.__doc__ or "").split(".")[0].lower())
        for field, type_info, description in _inspect_fields(group):
            if field.default not in (None, (), msgspec.NODEFAULT):
                description += f" (default: {field.default})"
            options: dict[str, Any] = {}
            if isinstance(type_info, inspect.BoolType):
                options["action"] = argparse.BooleanOptionalAction
            elif isinstance(type_info, inspect.LiteralType):
                options["choices"] = type_info.values
            elif isinstance(type_info, _REPEATABLE_TYPES):
                options["action"] = "append"
                description += "; may be repeated"
            help_text = description.replace("%", "%%")
            section.add_argument(_format_flag(field.name), help=help_text, **options)


def read_settings[Group: Struct](args: argparse.Namespace, group: type[Group]) -> Group:
    """Build `group` from the flags, the environment and the configuration file."""
    config_path = args.config or os.environ.get("LIVEGIST_CONFIG")
    config = _read_config(config_path, set(vars(args))) if config_path else {}
    values: dict[str, Any] = {}
    for field, type_info, _ in _inspect_fields(group):
        name, variable = field.name, f"LIVEGIST_{field.name.upper()}"
        if (value := getattr(args, name)) is not None:
            origin = _format_flag(name)
        elif value := os.environ.get(variable):
            origin = variable
            if isinstance(type_info, _REPEATABLE_TYPES):
                value = [item.strip() for item in value.split(",")]
        elif (value := config.get(name)) is not None:
            origin = f"{name} in {config_path}"
        else:
            continue
        if isinstance(type_info, inspect.DictType) and isinstance(value, list):
            if not all("=" in str(pair) for pair in value):
                raise LivegistError(f"{origin}: expected KEY=VALUE")
            value = dict(pair.split("=", 1) for pair in value)
        if isinstance(type_info, inspect.FloatType) and isinstance(value, str):
            value = re.sub(r"^\.", "0.", value)  # msgspec accepts only JSON's number syntax.
        try:
            values[name] = msgspec.convert(value, field.type, strict=False)
        except msgspec.ValidationError as error:
            raise LivegistError(f"{origin}: {error}") from error
    return group(**values)


def _format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _inspect_fields(
    group: type[Struct],
) -> Iterator[tuple[msgspec.structs.FieldInfo, inspect.Type, str]]:
    """Yield each field with its type information and its description."""
    for field in msgspec.structs.fields(group):
        metadata = inspect.type_info(field.type)
        assert isinstance(metadata, inspect.Metadata), f"{field.name} needs a description"
        yield field, metadata.type, (metadata.extra_json_schema or {})["description"]


def _read_config(path: str, known_keys: set[str]) -> dict[str, Any]:
    try:
        config = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise LivegistError(f"cannot read the settings in {path}: {error}") from error
    config = {key.replace("-", "_"): value for key, value in config.items()}
    unknown_keys = config.keys() - known_keys
    for module_name in _SETTINGS_MODULES:
        if unknown_keys:
            for group in vars(import_module(module_name, __package__)).values():
                unknown_keys -= set(getattr(group, "__struct_fields__", ()))
    if unknown_keys:
        raise LivegistError(f"{path}: there is no setting named {min(unknown_keys)!r}")
    return config
