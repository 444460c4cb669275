"""A starting text for each kind of document."""

from gitext.plans import model

_PLAN_KEYS = """\
paths: []         # all that it may change, such as ["src/export/**", "tests/**"]; empty means anything
depends_on: []    # the ids or serials of plans that must land first
"""
_CARD = """\
WHAT   the change, in one line
WHY    who needs it
RISK   what is most likely to break
TOUCH  the main files
DONE   how anyone can tell

"""
_GOAL = "## Goal\nWhat is true once this has landed.\n\n"
_ORDER = """\
## Order
1 [ ] First slice: what its plan ships.
2 [ ] Second slice: what its plan ships.

## Verify
3 [ ] a command that shows the whole is done
"""

TEMPLATES = {
    model.FAST_PLAN: f"""---
shape: house      # holds it to these headings and to 40 lines
{_PLAN_KEYS}---

# A short title

{_GOAL}## Steps
1 [ ] the first edit

## Verify
2 [ ] a command that shows it works
""",
    model.PLAN: f"""---
{_PLAN_KEYS}---

# A short title

{_CARD}{_GOAL}## Usage
What a person types and sees, before and after.

## Context
- Where the code is, and what was considered and turned down

## Constraints
- What must stay as it is

## Watch-outs
- Traps, and each lesson that matches the paths, by its slug

## Steps
1 [ ] The first phase
1.1 [ ] a failing test
1.2 [ ] the edit that makes it pass

## Verify
2 [ ] Verify
2.1 [ ] a command that shows it works

## Previous mistakes
(none)
""",
    model.FAST_ROADMAP: f"# A short title\n\n{_ORDER}",
    model.ROADMAP: f"# A short title\n\n{_CARD}{_ORDER}\n## Previous mistakes\n(none)\n",
}
