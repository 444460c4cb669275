import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitext import quick_json

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(st.characters())
DATA = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=10)


@given(DATA)
def test_it_writes_and_reads_what_json_does(data):
    text = quick_json.dumps(data)

    assert text == json.dumps(data)
    assert quick_json.loads(f" {text}\r\n") == json.loads(text)


@pytest.mark.parametrize("text", ["", " ", "{", '{"a": }', "{} {}", '"\n"', "[1,]"])
def test_what_is_not_json_is_a_value_error(text):
    with pytest.raises(json.JSONDecodeError):
        quick_json.loads(text)


def test_it_needs_json_only_for_an_error():
    script = "import sys; from gitext.quick_json import *; loads(dumps({'a': [1.5]})); print('json' in sys.modules)"
    outcome = subprocess.run([sys.executable, "-c", f"{script}; loads('{{,')"], capture_output=True, text=True)

    assert outcome.stdout == "False\n"
    assert "JSONDecodeError" in outcome.stderr
