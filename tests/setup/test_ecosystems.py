"""The commands that `init` proposes for Node, Rust, Go, Ruby, Maven and Gradle."""

import json
import subprocess

import pytest

from gitext.checks.setup_inputs import only_installs
from gitext.setup.ecosystems.guessing import find_missing_programs, propose_commands
from gitext.setup.starter_config import render_config

CI = ".github/workflows/ci.yml"


@pytest.fixture
def propose(tmp_path):
    def write_and_propose(files):
        subprocess.run(["git", "init", "-q", "--template=", tmp_path], check=True)
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return propose_commands(str(tmp_path))

    return write_and_propose


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        ({"package-lock.json": "", ".gitignore": "package-lock.json"}, "npm install --no-package-lock"),
        ({"npm-shrinkwrap.json": ""}, "npm ci"),
        ({"yarn.lock": "# yarn lockfile v1\n"}, "yarn install --frozen-lockfile"),
        ({"yarn.lock": "# Generated.\r\n__metadata:\r\n"}, "yarn install --immutable"),
        ({"package.json": {"packageManager": "pnpm@9.0.0"}, "yarn.lock": ""}, "pnpm install --no-lockfile"),
        ({"bun.lock": ""}, "bun install --frozen-lockfile"),
    ],
)
def test_node_installs_from_the_lock_file_that_a_new_worktree_gets(propose, files, setup):
    assert propose({"package.json": {}, **files}).setup == (setup,)


@pytest.mark.parametrize(
    ("scripts", "files", "run"),
    [
        ({}, {".gitignore": "dist/"}, "npm run build && npm run test"),
        ({}, {}, "npm run test"),
        ({}, {".gitignore": "out", "test/a.js": "require('../out/a')"}, "npm run build && npm run test"),
        ({"pretest": "npm run build"}, {".gitignore": "dist"}, "npm run test"),
        (
            {"types": "tsc"},
            {".gitignore": "dist", CI: "- run: npm run types"},
            "npm run build && npm run types && npm run test",
        ),
        ({"test": "mocha -w", "test:ci": "mocha"}, {}, "npm run test:ci"),
        ({"test": "jest --watchAll=false"}, {}, "npm run test"),
        ({"test": "vitest --coverage"}, {}, "npm run test -- --run"),
        ({"test": "vitest run"}, {}, "npm run test"),
        ({"test": "npm run unit", "unit": "vitest"}, {}, "CI=true npm run test"),
        ({"test": "react-scripts test"}, {}, "CI=true npm run test"),
        ({"lint": "eslint ."}, {CI: "- name: npm run lint\n# npm run lint"}, "npm run test"),
        ({"lint": "eslint --fix ."}, {CI: "- run: npm run lint"}, "npm run test"),
    ],
)
def test_node_builds_what_tests_need_and_skips_scripts_that_cannot_serve(propose, scripts, files, run):
    manifest = {"main": "./dist/a.js", "scripts": {"build": "tsc", "test": "mocha", **scripts}}

    assert propose({"package.json": manifest, **files}).checks == {"test": run}


def test_a_script_that_ci_reaches_through_another_is_a_check(propose):
    manifest = {"scripts": {"ci": "run-s lint test", "lint": "eslint .", "test": "mocha"}}

    proposal = propose({"package.json": manifest, CI: "- run: npm run ci"})

    assert proposal.checks == {"test": "npm run test", "lint": "npm run lint"}


def test_a_script_that_the_tests_start_by_a_pnpm_pattern_is_no_second_check(propose):
    manifest = {"scripts": {"test": 'pnpm run "/^test:.*/"', "test:lint": "eslint .", "test:spec": "vitest run"}}

    proposal = propose({"package.json": manifest, "pnpm-lock.yaml": "", CI: "- run: pnpm test:lint"})

    assert proposal.checks == {"test": "pnpm run test"}


def test_the_config_has_no_spacing_that_a_linter_of_toml_refuses(propose):
    proposal = propose({"package.json": {"scripts": {"test": "vitest run"}}, "package-lock.json": ""})

    assert "  " not in render_config("worktree", "main", proposal)


def test_the_setup_of_a_ruby_project_is_not_repeated_for_a_change_to_its_code(propose):
    (setup,) = propose({"Gemfile": "", ".rspec": ""}).setup

    assert only_installs(setup)


def test_a_test_script_that_rewrites_files_is_explained(propose):
    proposal = propose({"package.json": {"scripts": {"test": "run-s test:*", "test:style": "prettier --write ."}}})

    assert proposal.checks == {}
    assert "rewrites files" in proposal.notes[0]
    assert "[checks.test]" in proposal.notes[0]


def test_a_workspace_without_scripts_at_the_top_builds_and_tests_its_members(propose):
    proposal = propose(
        {
            "package.json": {},
            "pnpm-workspace.yaml": "packages:\n  - './packages/**'\n  - '!packages/demo'\n",
            ".gitignore": "dist",
            "packages/a/package.json": {"exports": {".": "./dist/a.js"}, "scripts": {"build": "tsc", "test": "ava"}},
            "packages/demo/package.json": {"scripts": {"test": "jest --watch"}},
        }
    )

    assert proposal.checks == {"test": "pnpm -r run build && pnpm -r run test"}


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        (
            {"Cargo.toml": "", CI: "cargo test --all \\\n --exclude wasm\ncargo fmt --all -- --check"},
            {"test": "cargo test --workspace --exclude wasm", "format": "cargo fmt --all --check"},
        ),
        ({"go.mod": "", CI: "go vet ./..."}, {"test": "go test ./...", "lint": "go vet ./..."}),
        ({"go.mod": "", "Makefile": "lint:\n"}, {"test": "go test ./..."}),
        ({"go.mod": "", "Makefile": "lint:\n", CI: "make lint"}, {"test": "go test ./...", "lint": "make lint"}),
        ({"go.work": "use (\n .\n ./api // ours\n)\nuse ./cli\n"}, {"test": "go test ./... ./api/... ./cli/..."}),
        ({"go.work": "use ./api\n", "go.mod": "", ".gitignore": "go.work"}, {"test": "go test ./..."}),
        ({"Gemfile": "", "Rakefile": "Rake::TestTask.new(:test)"}, {"test": "bundle exec rake test"}),
        (
            {"Gemfile": "", "spec/a_spec.rb": "", CI: "run: bundle exec rubocop"},
            {"test": "bundle exec rspec", "lint": "bundle exec rubocop"},
        ),
        ({"Gemfile": "gem 'jekyll'"}, {}),
        ({"pom.xml": "", CI: "mvn install -DskipTests"}, {"test": "mvn -B test"}),
        ({"pom.xml": "", "mvnw": "", CI: "./mvnw clean install"}, {"test": "bash mvnw -B verify"}),
        ({"pom.xml": "", "build.gradle": "", CI: "gradle build"}, {"test": "gradle check"}),
        ({"settings.gradle.kts": ""}, {"test": "gradle test"}),
    ],
)
def test_checks_follow_what_the_project_and_its_ci_run(propose, files, checks):
    assert propose(files).checks == checks


def test_a_go_module_that_no_check_reaches_is_named(propose):
    (note,) = propose({"go.mod": "", "api/go.mod": "", "testdata/go.mod": ""}).notes

    assert "cd ./api && go test ./..." in note
    assert "testdata" not in note


def test_a_lock_file_that_bundler_would_leave_untracked_is_named(propose):
    assert "Add Gemfile.lock to .gitignore" in propose({"Gemfile": "", ".rspec": ""}).notes[0]
    assert propose({".gitignore": "Gemfile.lock"}).notes == ()


def test_a_script_of_the_project_is_not_looked_for_on_path(propose, monkeypatch):
    proposal = propose({"Gemfile": "", "bin/rails": "", "test/test_helper.rb": ""})
    monkeypatch.setenv("PATH", "")

    assert proposal.checks == {"test": "bin/rails test"}
    assert find_missing_programs(proposal) == ["bundle"]
