"""On Linux with no NVIDIA GPU, install torch's CPU build, which saves 2.7 GB of CUDA wheels.

Where PyTorch's index cannot be reached this does nothing, and pip installs the usual build.
Set TORCH=default to skip it, such as on a cluster's login node.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

INDEX = "https://download.pytorch.org/whl/cpu"


def wanted() -> bool:
    has_gpu = shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists()
    chosen = os.environ.get("TORCH") == "default" or importlib.util.find_spec("torch")
    return sys.platform == "linux" and not has_gpu and not chosen


def reachable() -> bool:
    try:
        urllib.request.urlopen(f"{INDEX}/torch/", timeout=3).close()
    except OSError:
        return False
    return True


if __name__ == "__main__" and wanted():
    (pin,) = re.findall(r"(?m)^torch==.*", Path("constraints.txt").read_text())
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--index-url", INDEX, pin]
    if not reachable() or subprocess.run(install).returncode:
        print("torch's CPU build is out of reach, so pip will choose the build.")
