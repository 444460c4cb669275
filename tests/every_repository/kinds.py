"""The kinds of repository, each with what must hold for it in particular."""

import os
import sys
import tempfile
from pathlib import Path

import pytest

from tests.every_repository.site import Kind
from tests.scratch import Checkout


class NewGit(Kind):
    def plan(self, site):
        git = site.tool(str(Path(__file__).parents[2] / ".tools" / "git" / "git"))
        site.monkeypatch.setenv("PATH", os.path.dirname(git), prepend=os.pathsep)


class Reftable(NewGit):
    def plan(self, site):
        super().plan(site)
        site.set_globally({"init.defaultRefFormat": "reftable"})

    def confirm(self, site):
        assert site.main.git("rev-parse", "--show-ref-format") == "reftable"


class RelativePaths(NewGit):
    def plan(self, site):
        super().plan(site)
        site.set_globally({"worktree.useRelativePaths": "true"})

    def confirm(self, site):
        assert site.main.git("config", "extensions.relativeWorktrees") == "true"


class Sha256(Kind):
    def plan(self, site):
        site.init_options.append("--object-format=sha256")

    def confirm(self, site):
        assert len(site.main.tip()) == 64


class Shallow(Kind):
    """It has a single branch, too."""

    def plan(self, site):
        site.clone_options.append("--depth=1")

    def confirm(self, site):
        assert "chore: start" not in site.main.git("rev-list", "--format=%s", "HEAD")


class Partial(Kind):
    def plan(self, site):
        site.clone_options.append("--filter=blob:none")

    def confirm(self, site):
        first = site.remote.git("rev-list", "--max-parents=0", "HEAD")
        old_file = site.remote.tip(f"{first}:far/away.txt")
        assert f"?{old_file}" in site.main.git("rev-list", "--objects", "--missing=print", "HEAD")


class Sparse(Kind):
    def shape(self, site):
        site.main.git("sparse-checkout", "set", "--sparse-index", "src")

    def change(self, site, work):
        assert not (work.path / "far").exists()

    def confirm(self, site):
        assert not (site.main.path / "far").exists()
        assert site.seen.read("far/away.txt") == "new\n"


class Bare(Kind):
    """The default branch is checked out in a linked worktree."""

    def plan(self, site):
        site.clone_options.append("--bare")
        site.has_main_checkout = False

    def shape(self, site):
        self.bare = site.main
        site.main = Checkout(site.folder / "checkout")
        self.bare.git("--git-dir=.", "worktree", "add", "-q", site.main.path, site.branch)

    def confirm(self, site):
        assert self.bare.git("--git-dir=.", "rev-parse", "--is-bare-repository") == "true"


class Submodules(Kind):
    def seed(self, site, seed):
        library = site.create("library").commit({"lib.txt": "first\n"})
        seed.git("submodule", "add", "-q", library.path.as_uri(), "src/lib")
        seed.git("commit", "-qm", "feat: use the library")
        self.newer = library.commit({"lib.txt": "second\n"}).tip()

    def shape(self, site):
        site.main.git("submodule", "update", "-q", "--init")

    def change(self, site, work):
        work.git("submodule", "update", "-q", "--init", "--remote")
        work.git("commit", "-qm", "feat: update the library", "src/lib")

    def confirm(self, site):
        assert site.seen.read("src/lib/lib.txt") == "second\n"
        assert site.remote.tip("HEAD:src/lib") == self.newer


class Lfs(Kind):
    def plan(self, site):
        site.tool("git-lfs")
        Checkout(site.folder).git("lfs", "install", "--skip-repo")

    def seed(self, site, seed):
        seed.commit({".gitattributes": "*.bin filter=lfs -text\n", "src/old.bin": "old and large"})

    def change(self, site, work):
        assert work.read("src/old.bin") == "old and large"
        work.commit({"src/new.bin": "new and large"})

    def confirm(self, site):
        assert site.remote.read("src/new.bin", "HEAD").startswith("version https://git-lfs")
        for checkout in (site.seen, site.main, site.colleague):
            assert (checkout.read("src/old.bin"), checkout.read("src/new.bin")) == ("old and large", "new and large")


class Signed(Kind):
    def plan(self, site):
        key, signers = site.home / "key", site.home / "signers"
        Checkout(site.home).run(site.tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key)
        signers.write_text(f"tester@example.com {key.with_suffix('.pub').read_text()}")
        site.set_globally({"gpg.format": "ssh", "gpg.ssh.allowedSignersFile": signers, "user.signingKey": key})
        site.set_globally({"commit.gpgSign": "true", "tag.gpgSign": "true", "merge.verifySignatures": "true"})

    def confirm(self, site):
        assert set(site.colleague.git("log", "--no-show-signature", "--format=%G?").split()) == {"G"}


class NoCommitYet(Kind):
    def plan(self, site):
        site.is_cloned = False

    def shape(self, site):
        site.main.gitext("init")
        site.main.gitext("status")
        assert site.main.json("worktree", "add", "early", check=False).error["code"] == "NO_COMMITS"
        site.start_project(site.main)


class NoRemote(Kind):
    """It gets one only when the story comes to pushing."""

    def shape(self, site):
        if site.is_cloned:
            site.main.git("remote", "remove", site.remote_name)

    def interrupt(self, site):
        assert site.main.json("push", check=False).error["code"] == "NO_REMOTE"
        site.main.git("remote", "add", site.remote_name, site.remote.path.as_uri())
        site.main.gitext("push", "--no-wait")


class OtherRemoteName(Kind):
    def plan(self, site):
        site.remote_name = "company"

    def confirm(self, site):
        assert "origin" not in site.main.git("for-each-ref") + site.main.git("config", "--local", "--list")


class Trunk(Kind):
    def plan(self, site):
        site.branch = "trunk"

    def confirm(self, site):
        assert site.remote.git("for-each-ref", "--format=%(refname)", "refs/heads") == "refs/heads/trunk"


class OddNames(Kind):
    """Git allows no space in a branch's name."""

    def plan(self, site):
        site.clone_name, site.work_name, site.file = "-my prøject's $files", "-größe-日本", 'src/-a "naïve" [file].txt'

    def change(self, site, work):
        work.write({"-rf": "a file"}).git("add", "--", "-rf")
        work.git("commit", "-qm", "feat: add a file that looks like an option")

    def confirm(self, site):
        assert site.seen.read("-rf") == site.main.read("-rf") == "a file"


class OddDefaultBranch(Kind):
    def plan(self, site):
        site.branch = "hauptsträng/一"


class Symlinked(Kind):
    def shape(self, site):
        (site.folder / "link").symlink_to(site.main.path)
        site.main = Checkout(site.folder / "link")
        site.monkeypatch.setenv("PWD", str(site.main.path))


class Moved(Kind):
    def interrupt(self, site):
        self.before = site.main.path.resolve()
        site.main = Checkout(self.before.rename(site.folder / "moved"))

    def confirm(self, site):
        assert not self.before.exists()


class German(NewGit):
    """The system's git may come without its translations."""

    def plan(self, site):
        super().plan(site)
        site.monkeypatch.setenv("LANGUAGE", "de")

    def confirm(self, site):
        assert "Auf Branch" in site.main.git("status")


class Latin1(Kind):
    """The locale is not UTF-8."""

    def plan(self, site):
        if sys.platform != "linux":
            pytest.skip("only on Linux does the locale decide how file names are read")
        # The locale is built from nothing, since few machines have one like it. localedef warns of all that it lacks.
        characters = "".join(f"<U{code:04X}> /x{code:02x}\n" for code in range(256))
        charmap = f"<code_set_name> ISO-8859-1\n<escape_char> /\nCHARMAP\n{characters}END CHARMAP\n"
        home = Checkout(site.home).write({"charmap": charmap, "source": "LC_CTYPE\nEND LC_CTYPE\n"})
        home.run(site.tool("localedef"), "-c", "-i", "./source", "-f", "./charmap", "./latin", check=False)
        site.monkeypatch.setenv("LOCPATH", str(site.home))
        site.monkeypatch.setenv("LC_CTYPE", "latin")
        assert home.run(sys.executable, "-c", "import sys; print(sys.getfilesystemencoding())").stdout == "iso8859-1\n"


class UndecodableName(Kind):
    def plan(self, site):
        if sys.platform != "linux":
            pytest.skip("the file system takes only names in UTF-8")
        site.file, site.clone_name = os.fsdecode(b"src/caf\xe9.txt"), os.fsdecode(b"caf\xe9")


class Settings(Kind):
    """The user's own git config."""

    def __init__(self, *settings):
        self.settings = dict(setting.split("=", 1) for setting in settings)

    def plan(self, site):
        site.set_globally(self.settings)


class Tags(Settings):
    """One is named like the default branch. None may be pushed or pruned, whatever the settings ask of plain git."""

    def shape(self, site):
        site.main.git("tag", "-m", "A local tag", site.branch)

    def confirm(self, site):
        assert (site.main.git("tag", "--no-column"), site.remote.git("tag")) == (site.branch, "")


class Crlf(Kind):
    def plan(self, site):
        site.set_globally({"core.autocrlf": "true"})

    def confirm(self, site):
        assert (site.main.path / site.file).read_bytes() == b"work\r\n"


class SeparateGitDir(Kind):
    def plan(self, site):
        site.clone_options.append(f"--separate-git-dir={site.folder / 'elsewhere.git'}")


class InsideSuperproject(Kind):
    def shape(self, site):
        outer = site.create("outer")
        outer.git("submodule", "add", "-q", "-b", site.branch, site.remote.path.as_uri(), "inner")
        site.main = Checkout(outer.path / "inner")


class SharedWithGroup(Kind):
    def shape(self, site):
        self.git_dir = Path(site.main.git("rev-parse", "--absolute-git-dir"))
        site.main.git("config", "core.sharedRepository", "group")
        site.main.run("chmod", "-R", "g+w", self.git_dir)

    def confirm(self, site):
        state = self.git_dir / "gitext"
        assert [path for path in (state, *state.rglob("*")) if path.is_dir() and not path.stat().st_mode & 0o020] == []


class Replaced(Kind):
    """A replace ref hides the first commit."""

    def shape(self, site):
        site.main.git("replace", "--graft", "HEAD")


class NoHardLinks(Kind):
    """Stands in for exFAT and for a virtual machine's shared folder, which a test cannot mount."""

    def plan(self, site):
        refusal = "import os\ndef link(*paths, **options): raise PermissionError(1, 'No links')\nos.link = link\n"
        site.monkeypatch.setenv("PYTHONPATH", str(Checkout(site.home).write({"sitecustomize.py": refusal}).path))


class FromSubfolder(Kind):
    def plan(self, site):
        site.subfolder = "src"


class OtherFileSystem(Kind):
    """The cache and the worktrees are on another one than the repository."""

    def shape(self, site):
        if not os.path.isdir("/dev/shm"):
            pytest.skip("there is no second file system")
        self.other = tempfile.TemporaryDirectory(dir="/dev/shm")
        site.monkeypatch.setenv("XDG_CACHE_HOME", f"{self.other.name}/cache")
        os.mkdir(f"{self.other.name}/worktrees")
        (site.main.path / ".worktrees").symlink_to(f"{self.other.name}/worktrees")

    def confirm(self, site):
        assert all(os.listdir(f"{self.other.name}/{name}") for name in ("cache", "worktrees"))
        self.other.cleanup()


class IgnoresCase(Kind):
    """The clones and the remote are on a disk like a Mac's."""

    def plan(self, site):
        site.folder = site.fixture("folding_disk")

    def change(self, site, work):
        work.git("mv", ".gitignore", ".GitIgnore")
        work.git("commit", "-qm", "refactor: respell a file")

    def confirm(self, site):
        assert site.main.git("config", "core.ignoreCase") == "true"
        assert all(".GitIgnore" in os.listdir(checkout.path) for checkout in (site.seen, site.main))


KINDS = {
    "reftable": Reftable(),
    "sha256": Sha256(),
    "shallow": Shallow(),
    "partial": Partial(),
    "sparse": Sparse(),
    "bare": Bare(),
    "submodules": Submodules(),
    "lfs": Lfs(),
    "signed": Signed(),
    "no-commit": NoCommitYet(),
    "no-remote": NoRemote(),
    "remote-name": OtherRemoteName(),
    "trunk": Trunk(),
    "odd-names": OddNames(),
    "odd-default": OddDefaultBranch(),
    "symlinked": Symlinked(),
    "moved": Moved(),
    "german": German(),
    "latin1": Latin1(),
    "undecodable": UndecodableName(),
    "display": Settings(
        *("color.ui=always", "pull.rebase=true", "log.showSignature=true", "diff.noprefix=true"),
        *("status.showUntrackedFiles=no", "column.ui=always", "log.decorate=full", "core.abbrev=5"),
    ),
    "habits": Settings(
        *("push.default=nothing", "push.recurseSubmodules=on-demand", "merge.autoStash=true", "merge.ff=only"),
        *("rebase.updateRefs=true", "rebase.autoStash=true", "submodule.recurse=true", "fetch.fsckObjects=true"),
    ),
    "tags": Tags("push.followTags=true", "fetch.prune=true", "fetch.pruneTags=true"),
    "split-index": Settings("core.splitIndex=true", "core.untrackedCache=true"),
    "relative-paths": RelativePaths(),
    "explicit-bare": Settings("safe.bareRepository=explicit"),
    "crlf": Crlf(),
    "separate-git-dir": SeparateGitDir(),
    "in-superproject": InsideSuperproject(),
    "shared": SharedWithGroup(),
    "replaced": Replaced(),
    "no-hard-links": NoHardLinks(),
    "subfolder": FromSubfolder(),
    "other-file-system": OtherFileSystem(),
    "ignores-case": IgnoresCase(),
}
