# Copy this job into .gitlab-ci.yml, and set GITEXT_SOURCE to the git URL and commit that you get gitext from.
gitext-verify:
  image: python:3.12
  variables:
    GITEXT_SOURCE: git+https://HOST/OWNER/gitext.git@COMMIT
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - python -I -m venv /opt/gitext
    - /opt/gitext/bin/pip install --quiet "$GITEXT_SOURCE"
    - export PATH="$PATH:/opt/gitext/bin"
  script:
    # A merge request is judged by its target's tip, since the commit that it forked from may have an older config.
    - |
      if [ -n "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" ]; then
        base="refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      else
        base=$CI_COMMIT_BEFORE_SHA
      fi
      git-repo verify "$base..${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
