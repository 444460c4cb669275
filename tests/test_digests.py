import hashlib
import sys

import pytest

from gitext import digests


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
@pytest.mark.parametrize("size", [0, 4096, 4097])
def test_a_digest_is_hashlibs_with_or_without_pythons_own_modules(algorithm, size, monkeypatch):
    content = b"x" * size
    expected = hashlib.new(algorithm, content).digest()

    assert digests.of(algorithm, content) == expected
    for name in ("_sha1", "_sha2", "_sha256"):
        monkeypatch.setitem(sys.modules, name, None)
    assert digests.of(algorithm, content) == expected
