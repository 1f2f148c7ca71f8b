"""Ask a folder of photos where, when, what and why."""

import os

# OpenVINO, NNCF and the hub report usage unless these are set before their import.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
