"""Plans for tests."""

from gitext.plans.templates import TEMPLATES

FULL = TEMPLATES["plan"]


def fast(title="Export notes", **front):
    """A fast plan with the boxes 1 and 2."""
    lines = "".join(f"{key}: {value}\n" for key, value in front.items())
    body = f"# {title}\n\n## Goal\nIt works.\n\n## Steps\n- [ ] write it\n\n## Verify\n- [ ] run it\n"
    return f"---\n{lines}---\n{body}" if front else body


def roadmap(*slices):
    order = "".join(f"- [ ] {text}\n" for text in slices)
    return f"# The programme\n\n## Order\n{order}\n## Verify\n- [ ] all of it works\n"


def save(checkout, text, *options):
    """Saves a plan as a user does, and gives its id."""
    return checkout.json("plan", "save", "-", *options, stdin=text).result["id"]
