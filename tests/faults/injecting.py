"""Runs gitext commands in forks of one preloaded process, and makes one of them meet a fault.

A point is a program's start or a change to the file system, as Python's audit events report them, or the exit.
Each line of input is a job, and each line of output its outcome.
"""

import concurrent.futures
import errno
import importlib
import json
import os
import pkgutil
import resource
import select
import signal
import sys
import time

import gitext
from gitext import parallel
from gitext.cli import main

STARTS = {"os.posix_spawn", "subprocess.Popen"}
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
    if event in STARTS:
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
        self.count, self.is_busy, self.is_full, self.doomed = 0, False, False, None
        self.files = {}

    def install(self):
        self.spawn_plainly, self.wait_plainly, self.exit_plainly = os.posix_spawnp, os.waitpid, os._exit
        os.posix_spawnp, os.waitpid, os._exit = self.spawn, self.wait, self.exit
        sys.addaudithook(self.hear)

    def hear(self, event, arguments):
        if (event in CHANGES or event == "subprocess.Popen") and not self.is_busy:
            if name := described(event, arguments):
                self.reach(name)
            if self.is_full and event in NEEDS_SPACE and not os.path.lexists(path := arguments[event != "os.mkdir"]):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

    def reach(self, name):
        """Whether this is the point of the fault."""
        self.is_busy = True
        fault, is_due = self.job["fault"], self.count == self.job["point"]
        self.count += 1
        if is_due:
            os.write(self.report, json.dumps({"name": name}).encode() + b"\n")
        if fault == "survey":
            self.survey(name)
        elif is_due and fault == "kill":
            die()
        elif is_due and fault == "full":
            self.is_full = True
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
            limit_files(0)
        elif is_due and fault == "lock":
            os.makedirs(os.path.dirname(self.job["lock"]), exist_ok=True)
            open(self.job["lock"], "x").close()
        self.is_busy = False
        return is_due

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

    def spawn(self, program, words, environment, **options):
        # Nobody will let go of a lock that the test holds, so git need not wait for it.
        words = [word.replace("Timeout=5000", "Timeout=1") for word in words]
        if self.reach(described("os.posix_spawn", (program, words))) and self.job["fault"] == "kill-git":
            limit_files(0)
            options["setsigdef"] = [*options["setsigdef"], signal.SIGXFSZ]
            self.doomed = self.spawn_plainly(program, words, environment, **options)
            limit_files(resource.RLIM_INFINITY)
            return self.doomed
        return self.spawn_plainly(program, words, environment, **options)

    def wait(self, pid, options):
        answer = self.wait_plainly(pid, options)
        if pid == self.doomed:
            die()
        return answer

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


def at_once(work):
    """Points are counted, so they must come in the same order each time."""
    outcome = concurrent.futures.Future()
    try:
        outcome.set_result(work())
    except Exception as failure:
        outcome.set_exception(failure)
    return outcome.result


def become(job, stdout, stderr, report):
    os.setsid()
    os.chdir(job["cwd"])
    os.environ.clear()
    os.environ.update(job["env"])
    for target, source in enumerate((os.open(job["stdin"], os.O_RDONLY), stdout, stderr)):
        os.dup2(source, target)
    sys.argv = [os.path.join(os.path.dirname(sys.executable), "git-repo"), *job["words"]]
    if job["fault"] == "lock":
        hurry()
    parallel.start = at_once
    Injector(job, report).install()
    main.main()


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
    for module in pkgutil.walk_packages(gitext.__path__, "gitext."):
        if module.name != "gitext.__main__":
            importlib.import_module(module.name)
    for line in sys.stdin:
        print(json.dumps(run(json.loads(line))), flush=True)
