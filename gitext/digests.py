"""SHA-1 and SHA-256. `hashlib` starts OpenSSL, which takes 3 ms and pays off only on much more than a record."""

from __future__ import annotations

import sys

_OWN_MODULES = {"sha1": "_sha1", "sha256": "_sha2" if sys.version_info >= (3, 12) else "_sha256"}
_SMALL_BYTES = 4096


def of(algorithm: str, content: bytes) -> bytes:
    try:
        module = __import__(_OWN_MODULES[algorithm] if len(content) <= _SMALL_BYTES else "hashlib")
    except ImportError:
        # Some distributions build Python without its own.
        module = __import__("hashlib")
    digest: bytes = getattr(module, algorithm)(content).digest()
    return digest


def sha256(content: bytes) -> bytes:
    return of("sha256", content)
