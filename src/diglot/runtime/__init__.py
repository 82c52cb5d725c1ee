"""ONNX Runtime sessions, thread pools, Hub downloads and the on-disk cache.

Importing this package disables the telemetry of diglot's dependencies. They read these variables
when they are imported, and child processes inherit them.
"""

import os

TELEMETRY_OPT_OUTS = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
}
os.environ.update(TELEMETRY_OPT_OUTS)
