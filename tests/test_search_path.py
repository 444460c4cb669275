"""A developer's PYTHONPATH is for their project, and gitext takes no library from it."""

import sys


def test_a_projects_own_click_is_for_its_checks_and_not_for_gitext(plain):
    repo = plain.commit({"src/click/__init__.py": "raise SystemExit('the wrong click')\n"})
    repo.configure("[checks.test]\npass_env = ['PYTHONPATH']\nrun = 'test -e \"$PYTHONPATH/click\"'\n")

    checked = repo.run(sys.executable, "-m", "gitext", "check", env={"PYTHONPATH": str(repo.path / "src")})

    assert checked.stdout.startswith("test passed")
