"""Proposes the setup and checks of a Ruby project."""

from __future__ import annotations

import glob
import re

from gitext.setup.ecosystems.ci_commands import read_ci
from gitext.setup.ecosystems.project_files import has_file, is_ignored, read_text
from gitext.setup.ecosystems.proposal import Proposal

# Without a lock file, `bundle install` and `bundle check` ask the index each time, even if every gem is there.
_INSTALL = "(bundle install --local || bundle install)"
_TEST_TASK = re.compile(r"""TestTask\.(new|create)(?![ (]*[:"'](?!test\b))|\btask[ (]+([:"']test\b(?!:)|test:)""")


def propose(root: str) -> Proposal:
    is_bundled = has_file(root, "Gemfile", "gems.rb")
    runner = "bundle exec " if is_bundled else ""
    test = _find_test_command(root, runner)
    # Many projects in other languages have a Gemfile, for their site or their release tools.
    if test is None:
        return Proposal()

    checks = {"test": test}
    if linter := re.search(r"(?:bundle exec |bin/)(rubocop|standardrb|rake rubocop)\b(?!:)", read_ci(root)):
        checks["lint"] = runner + linter[1]
    if not is_bundled:
        return Proposal(checks=checks)
    return Proposal(setup=(_INSTALL,), checks=checks, notes=_explain_stray_lock(root))


def _explain_stray_lock(root: str) -> tuple[str, ...]:
    lock = "Gemfile.lock" if has_file(root, "Gemfile") else "gems.locked"
    if has_file(root, lock) or is_ignored(root, lock):
        return ()
    return (f"Setup will write {lock} in each worktree, where `git add .` takes it. Add {lock} to .gitignore.",)


def _find_test_command(root: str, runner: str) -> str | None:
    rakefile = read_text(root, "Rakefile") or read_text(root, "rakefile") or read_text(root, "Rakefile.rb")
    has_specs = has_file(root, ".rspec") or any(glob.iglob("spec/**/*_spec.rb", root_dir=root, recursive=True))
    # Minitest has specs too, so the Rakefile's own task comes first.
    if _TEST_TASK.search(rakefile):
        return f"{runner}rake test"
    if has_specs:
        # A gem with C sources has to compile them before its specs can load it.
        compiles = f"{runner}rake compile && " if "ExtensionTask" in rakefile else ""
        return f"{compiles}{runner}rspec"
    if has_file(root, "test/test_helper.rb") and has_file(root, "bin/rails"):
        return "bin/rails test"
    return f"{runner}rake" if re.search(r"\btask[ (]+(:default\b|default:).*\b(test|spec)", rakefile) else None
