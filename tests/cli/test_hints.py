"""Every `git repo …` command that the program suggests parses with the real command line."""

import ast
import re
import shlex
from pathlib import Path

import click

import gitext
from gitext.cli.program import program
from gitext.errors import UsageError

VALUE = "VALUE"
# A command ends where the shell's next one or the sentence around it begins.
COMMAND = re.compile(r'\bgit (?:repo|ext) ((?:"[^"]*"|[^"])+?)(?=$|\n|`|\)| \(| &&| >|[,;:.](?: |$))')


def render(node):
    """Returns the text that an expression builds, with VALUE for each part that is only known when it runs."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(map(render, parts))
        case ast.FormattedValue(value=inner) | ast.Call(func=ast.Name(id="spell"), args=[inner]):
            return render(inner)
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return render(left) + render(right)
        case ast.IfExp(body=usual):
            return render(usual)
        case ast.List(elts=[ast.Constant(value=str(first)), *_]) if first.startswith("git repo "):
            return " ".join(map(render, node.elts))
        case ast.Starred():
            return ""
    return VALUE


def find_texts(node):
    """Yields the longest texts that the code builds, without its docstrings."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if not isinstance(node, ast.IfExp) and (text := render(node)).strip(VALUE):
        yield text
        return
    for child in ast.iter_child_nodes(node):
        yield from find_texts(child)


def find_commands():
    for path in Path(gitext.__file__).parent.rglob("*.py"):
        source = path.read_text()
        for text in find_texts(ast.parse(source)) if "git repo " in source or "git ext " in source else ():
            # A text that ends in a space gets its last word from elsewhere.
            lines = COMMAND.findall(text + VALUE if text.endswith(" ") else text)
            yield from ((path.name, line) for line in lines if not line.startswith("COMMAND"))


def find_fault(line):
    """Parses the words as the program does, without running anything."""
    command, words = program, shlex.split(line)
    try:
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            if VALUE in words[0]:
                return None
            _, command, words = command.resolve_command(click.Context(command), words)
        command.make_context("git-repo", [word for word in words if word != "-h"])
    except click.MissingParameter as error:
        return None if "-h" in words else error.format_message()
    except click.BadParameter as error:
        # A placeholder is no number, file or choice.
        return None if re.search(r"'[A-Z]+'", error.message) else error.format_message()
    except click.exceptions.NoArgsIsHelpError:
        return None if "-h" in words else "It names no command."
    except (click.UsageError, UsageError) as error:
        # A value may hold options.
        return None if re.search(rf"extra arguments? \(({VALUE} ?)+\)", str(error)) else str(error)
    return None


def test_every_command_in_a_hint_parses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.md").touch()
    commands = sorted(set(find_commands()))

    faults = [(name, line, fault) for name, line in commands if (fault := find_fault(line))]

    assert len(commands) > 200
    assert all(map(find_fault, ["worktree restore", "worktree land", "push a b", "check --quick", "plan"]))
    assert faults == []
