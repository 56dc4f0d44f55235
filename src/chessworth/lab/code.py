from chessworth.compute.sources import PACKAGE as PACKAGE
from chessworth.compute.sources import code_files as code_files
from chessworth.compute.sources import fingerprint as digests

__all__ = ["digests"]
