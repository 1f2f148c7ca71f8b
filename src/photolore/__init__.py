"""Ask a folder of photos where, when, what and why."""

import os
from typing import TYPE_CHECKING, Any

from photolore.errors import PhotoloreError

# OpenVINO, NNCF and the hub report usage unless these are set before their import.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from photolore.library import Library

__all__ = ["Library", "PhotoloreError"]


def __getattr__(name: str) -> Any:
    # Imported on demand, so that `photolore --help` loads no numerical library.
    if name == "Library":
        from photolore.library import Library

        return Library
    raise AttributeError(f"module 'photolore' has no attribute {name!r}")
