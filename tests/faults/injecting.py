"""Runs gitext commands in forks of one preloaded process, and makes one of them meet a fault.

A point is a program's start or a change to the file system, as Python's audit events report them, or the exit.
The lander's points count among those of the command that starts it. A kill there leaves that command to start
another lander, and "kill-both" takes the two at once, as the end of a container does.
Each line of input is a job, and each line of output its outcome.
"""

import concurrent.futures
import errno
import gc
import json
import mmap
import os
import resource
import select
import signal
import subprocess
import sys
import time
import types

from gitext.cli import main
from gitext.git import refs
from gitext.workflow import leftovers, upkeep
from gitext.workflow.lander import line, process, service, waiting
from tests import warmed_up  # noqa: F401

START = "subprocess.Popen"
NEEDS_SPACE = {"os.mkdir", "os.link", "os.symlink"}
CHANGES = {"open", "os.rename", "os.remove", "os.rmdir", "os.chmod", "os.utime", "os.truncate", *NEEDS_SPACE}


def fingerprint(folder):
    found = {}
    for entry in os.scandir(folder):
        about = entry.stat(follow_symlinks=False)
        found[entry.path] = (about.st_ino, about.st_size, about.st_mtime_ns, about.st_mode)
        if entry.is_dir(follow_symlinks=False):
            found |= fingerprint(entry.path)
    return found


def described(event, arguments):
    """The point in words, or None if this event is not one."""
    if event == START:
        words = [str(word) for word in arguments[1]]
        return " ".join(word for word in words if "=" not in word and word[:1] not in "/-")[:70]
    if event == "open" and (isinstance(arguments[0], int) or not arguments[2] & (os.O_CREAT | os.O_WRONLY | os.O_RDWR)):
        return None
    return f"{event} {str(arguments[event == 'os.rename'])[-60:]}" if event in CHANGES else None


def limit_files(size):
    """With a limit of 0 every write to a file fails, in git too, and a program that minds SIGXFSZ dies there."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def die():
    os.killpg(0, signal.SIGKILL)


class Injector:
    def __init__(self, job, report):
        self.job, self.report = job, report
        self.is_busy, self.is_full, self.doomed, self.place = False, False, None, ""
        # A forked lander counts on in the same memory.
        self.counter = memoryview(mmap.mmap(-1, 8)).cast("Q")
        self.starting, self.files, self.waiter = None, {}, os.getpid()

    def install(self):
        self.start_plainly, self.wait_plainly = subprocess.Popen.__init__, subprocess.Popen.wait
        subprocess.Popen.__init__ = lambda child, *arguments, **options: self.start(child, *arguments, **options)
        subprocess.Popen.wait = lambda child, timeout=None: self.wait(child, timeout)
        self.exit_plainly, os._exit = os._exit, self.exit
        process.start_early = lambda _project: None
        process.subprocess = types.SimpleNamespace(Popen=self.run_lander, DEVNULL=None)
        leftovers.subprocess = types.SimpleNamespace(run=self.run_upkeep, DEVNULL=None)
        # A lander has ended by the time that its waiter looks, so a dead one can be replaced at once.
        waiting._LOOK_SECONDS = 0
        # With fixed dates, a commit that is made again has the same id.
        process._SIGNING_VARIABLES += ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE")
        # Every ticket is written before a lander starts, and pauses would order the points by the clock.
        line._QUIET_SECONDS = service._ANNOUNCING_SECONDS = 0
        sys.addaudithook(self.hear)

    def run_lander(self, words, **_options):
        """Runs a lander to its end in a fork, as points must come in the same order each time."""
        if lander := os.fork():
            os.waitpid(lander, 0)
            self.files = self.files and fingerprint(self.job["root"])
            return types.SimpleNamespace(wait=lambda: 0)
        self.place = " (lander)"
        os.fork, os.closerange = lambda: 0, lambda *_range: None
        return process.main(words[words.index("-c") + 2])

    def run_upkeep(self, words, **_options):
        """Does the upkeep in the command's own process, so that its points count too."""
        self.place = " (upkeep)"
        upkeep.main(words[words.index("-c") + 2])
        self.place = ""

    def hear(self, event, arguments):
        if (event in CHANGES or event == START) and not self.is_busy:
            if name := described(event, arguments):
                self.reach(name)
            if self.is_full and event in NEEDS_SPACE and not os.path.lexists(path := arguments[event != "os.mkdir"]):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    def reach(self, name):
        """Counts a point, and injects the fault if this is its point."""
        self.is_busy = True
        name += self.place
        fault, is_due = self.job["fault"], self.counter[0] == self.job["point"]
        self.counter[0] += 1
        if is_due:
            os.write(self.report, json.dumps({"name": name}).encode() + b"\n")
        if fault == "survey":
            self.survey(name)
        elif is_due and fault == "kill":
            die()
        elif is_due and fault == "kill-both":
            os.killpg(self.waiter, signal.SIGKILL)
            die()
        elif is_due and fault == "kill-git":
            # The git that is starting inherits the limit, and SIGXFSZ ends it at its first write.
            limit_files(0)
            self.doomed = self.starting
        elif is_due and fault == "full":
            self.is_full = True
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
            limit_files(0)
        elif is_due and fault == "lock":
            os.makedirs(os.path.dirname(self.job["lock"]), exist_ok=True)
            open(self.job["lock"], "x").close()
        self.is_busy = False

    def survey(self, name):
        """Reports this point, with what the one before it changed."""
        try:
            before, self.files = self.files, fingerprint(self.job["root"])
        except FileNotFoundError:
            self.survey(name)
            return
        changed = [path for path in before | self.files if before.get(path) != self.files.get(path)]
        deleted = [path for path in changed if path not in self.files]
        held = [path for path in before if path.endswith(".lock")]
        line = {"name": name, "changed": changed if before else [], "deleted": deleted, "held": held}
        os.write(self.report, json.dumps(line).encode() + b"\n")

    def start(self, child, words, **options):
        if words[0] == "git":
            # Nobody will let go of a lock that the test holds, so git need not wait for it.
            words = [word.replace("Timeout=5000", "Timeout=1") for word in words]
        self.starting = child
        self.start_plainly(child, words, **options)
        if child is self.doomed:
            limit_files(resource.RLIM_INFINITY)

    def wait(self, child, timeout):
        status = self.wait_plainly(child, timeout)
        if child is self.doomed:
            die()
        return status

    def exit(self, status):
        self.reach("exit")
        self.exit_plainly(status)


def hurry():
    """Makes the product's own waits for a lock pass twenty times as fast."""
    sleep, monotonic, skipped = time.sleep, time.monotonic, [0.0]

    def short_sleep(seconds):
        sleep(seconds / 20)
        skipped[0] += seconds

    time.sleep, time.monotonic = short_sleep, lambda: monotonic() + skipped[0]


def submit_at_once(_pool, work, /, *arguments, **options):
    """Does a thread pool's work in the caller's thread, as points must come in the same order each time."""
    outcome = concurrent.futures.Future()
    try:
        outcome.set_result(work(*arguments, **options))
    except Exception as failure:
        outcome.set_exception(failure)
    return outcome


def become(job, stdout, stderr, report):
    # A group is enough to kill it by. Linux may give each session its own share of the CPU, whatever its priority.
    os.setsid = os.setpgrp
    os.setpgrp()
    os.chdir(job["cwd"])
    os.environ.clear()
    os.environ.update(job["env"])
    for target, source in enumerate((os.open(job["stdin"], os.O_RDONLY), stdout, stderr)):
        os.dup2(source, target)
    sys.argv = [os.path.join(os.path.dirname(sys.executable), "git-repo"), *job["words"]]
    if job["fault"] == "lock":
        hurry()
    else:
        # No other git is running, so a lock that gitext would wait out will not go by itself.
        refs._DEAD_LOCK_SECONDS = 0
    concurrent.futures.ThreadPoolExecutor.submit = submit_at_once
    Injector(job, report).install()
    try:
        main.main()
    except SystemExit as ending:
        os._exit(ending.code)


def run(job):
    pipes = [os.pipe() for _ in range(3)]
    pid = os.fork()
    if pid == 0:
        try:
            become(job, *(writing for _, writing in pipes))
        finally:
            os.kill(os.getpid(), signal.SIGABRT)
    received = {reading: b"" for reading, _ in pipes}
    for _, writing in pipes:
        os.close(writing)
    unfinished = list(received)
    while unfinished:
        ready = select.select(unfinished, [], [], 60)[0]
        if not ready:
            os.killpg(pid, signal.SIGTERM)
        for reading in ready:
            received[reading] += (chunk := os.read(reading, 1 << 16))
            if not chunk:
                unfinished.remove(reading)
                os.close(reading)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return [status, *(text.decode(errors="replace") for text in received.values())]


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gc.disable()
    for job in sys.stdin:
        print(json.dumps(run(json.loads(job))), flush=True)
