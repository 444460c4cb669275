name: gitext verify
description: Judge the commits of a push, a pull request or a merge group by the gitext config of their base.

inputs:
  range:
    description: The commits to judge, as A..B. By default those of the event.
    default: ""
  run:
    description: Whether to run the push-stage checks that lack a result.
    default: "false"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        # The project's checks must find the job's own Python.
        update-environment: false

    - name: Install gitext
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ github.action_path }}/../..
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/gitext"
        "$RUNNER_TEMP/gitext/bin/pip" install --quiet --disable-pip-version-check "$SOURCE"

    - name: Verify
      shell: bash
      env:
        RANGE: ${{ inputs.range }}
        RUN: ${{ inputs.run }}
        # The base_sha of a merge group may be an earlier entry of the queue, which has yet to pass.
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_ref }}
        TIP: ${{ github.event.pull_request.head.sha || github.sha }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        # Only the default branch may be judged by its own earlier tip: another could have weakened its config there.
        if [ -z "$BASE" ] && [ "$GITHUB_REF" = "refs/heads/$DEFAULT_BRANCH" ]; then
          BASE=$BEFORE
        fi
        BASE=${BASE:-${DEFAULT_BRANCH:+refs/heads/$DEFAULT_BRANCH}}
        set -- "${RANGE:-${BASE:-refs/remotes/origin/HEAD}..$TIP}"
        if [ "$RUN" = true ]; then
          set -- --run "$@"
        fi
        "$RUNNER_TEMP/gitext/bin/git-repo" verify "$@"
