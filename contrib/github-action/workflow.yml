# Copy this to .github/workflows/verify.yml, and replace OWNER and COMMIT with where you get gitext from.
name: verify

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/gitext/contrib/github-action@COMMIT
        with:
          # With signed_checks and a merge queue, set this to "true": nobody has signed a merge group's content.
          run: "false"
