from gitext.errors import Refusal
from gitext.markdown import DocumentInvalid


def test_a_changed_copy_leaves_the_error_as_it_was():
    error = Refusal("CONFLICT", "No.", remediation="Try.", details=["one"], fields={"a": 1}, retryable=True)

    copy = error.replace(message="Never.", remediation="").with_details("two").with_fields(b=2)

    assert (copy.code, str(copy), copy.remediation, copy.retryable) == ("CONFLICT", "Never.", "", True)
    assert (copy.details, copy.fields) == (["one", "two"], {"a": 1, "b": 2})
    assert (str(error), error.remediation, error.details, error.fields) == ("No.", "Try.", ["one"], {"a": 1})


def test_a_copy_keeps_the_class_and_attributes_of_an_error_with_its_own_constructor():
    copy = DocumentInvalid([]).replace(code="PLAN_UNREADABLE")

    assert isinstance(copy, DocumentInvalid)
    assert (copy.code, copy.faults) == ("PLAN_UNREADABLE", [])
