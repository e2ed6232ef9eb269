"""scikit-build-core's backend, with a version of its own for the small wheel.

Both wheels are the distribution disc-ral, so pip replaces one by the other, and never
lets the two share files.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_editable as build_editable
from scikit_build_core.build import build_sdist as build_sdist
from scikit_build_core.build import (
    get_requires_for_build_editable as get_requires_for_build_editable,
)
from scikit_build_core.build import (
    get_requires_for_build_wheel as get_requires_for_build_wheel,
)

Settings = dict[str, list[str] | str] | None

# scikit-build-core does not show the settings to `dynamic_metadata`.
_LABEL = "DISC_RAL_VERSION_LABEL"


def _choose_label(settings: Settings) -> None:
    value = str((settings or {}).get("cmake.define.DISC_RAL_BUILD_COMPILER", "ON"))
    is_small = value.upper() in ("OFF", "0", "NO", "N", "FALSE")
    os.environ[_LABEL] = "+runtime" if is_small else ""


def dynamic_metadata(
    settings: Mapping[str, Any], project: Mapping[str, Any]
) -> dict[str, str]:
    text = Path("CMakeLists.txt").read_text()
    version = re.findall(r"project\(DiscRal VERSION ([0-9.]+)", text)[0]
    return {"version": version + os.environ.get(_LABEL, "")}


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    _choose_label(config_settings)
    return build.prepare_metadata_for_build_wheel(metadata_directory, config_settings)


def build_wheel(
    wheel_directory: str,
    config_settings: Settings = None,
    metadata_directory: str | None = None,
) -> str:
    _choose_label(config_settings)
    return build.build_wheel(wheel_directory, config_settings, metadata_directory)
