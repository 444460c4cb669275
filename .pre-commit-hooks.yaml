# -I keeps the repository's own files off Python's import path.
- id: gitext-message
  name: gitext commit message
  description: Judges the commit message. Takes --preset conventional, strict or off.
  entry: python -I -X utf8 -m gitext.githooks.framework message
  language: python
  stages: [commit-msg]
  always_run: true
  minimum_pre_commit_version: "3.2.0"

- id: gitext-push
  name: gitext push gate
  description: Judges the new commits of a push, and protects the default branch. Takes --preset.
  entry: python -I -X utf8 -m gitext.githooks.framework push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
