"""Proposes the check of a project that Maven or Gradle builds."""

from __future__ import annotations

import os
import re

from gitext.setup.ecosystems.ci_commands import read_ci
from gitext.setup.ecosystems.project_files import has_file, read_text
from gitext.setup.ecosystems.proposal import Proposal

_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_SKIPS_TESTS = re.compile(r"skipTests(?!=false)|maven\.test\.skip(?!=false)|(-x|--exclude-task) (test|check)\b")


def propose(root: str) -> Proposal:
    ci = read_ci(root)
    maven_runs, gradle_runs = _find_runs(ci, "mvnw?"), _find_runs(ci, "gradlew?")
    has_gradle = has_file(root, *_GRADLE_FILES)
    # Of two builds, the one that CI runs is the one that is kept working.
    if has_file(root, "pom.xml") and (maven_runs or not (has_gradle and gradle_runs)):
        return Proposal(checks={"test": _spell_maven(root, maven_runs)})
    if has_gradle:
        task = "check" if re.search(r" (build|check)(?!\S)", gradle_runs) else "test"
        return Proposal(checks={"test": f"{_choose_program(root, 'gradlew', 'gradle')} {task}"})
    return Proposal()


def _find_runs(ci: str, program: str) -> str:
    """Returns the arguments of CI's calls of the program, one call a line, except for those that skip the tests."""
    runs = re.findall(rf"\b{program}( .*)", ci)
    return "\n".join(run for run in runs if not _SKIPS_TESTS.search(run))


def _spell_maven(root: str, ci_runs: str) -> str:
    if re.search(r" (verify|install)(?!\S)", ci_runs):
        # `install` would put a branch's jars where every other build on this machine finds them.
        goal = "verify -Dgpg.skip" if "maven-gpg-plugin" in read_text(root, "pom.xml") else "verify"
    else:
        goal = "package" if re.search(r" package(?!\S)", ci_runs) else "test"
    return f"{_choose_program(root, 'mvnw', 'mvn')} -B {goal}"


def _choose_program(root: str, wrapper: str, installed: str) -> str:
    """Prefers the project's wrapper, which fetches the version that the build was written for."""
    if not has_file(root, wrapper):
        return installed
    # A wrapper that was committed from Windows lacks the executable bit.
    return f"./{wrapper}" if os.access(os.path.join(root, wrapper), os.X_OK) else f"bash {wrapper}"
