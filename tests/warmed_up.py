"""Importing this does once, in a process that forks, what each fork that runs gitext would otherwise repeat.

None of it depends on a repository. Building pydantic's validator for the config alone takes longer than most commands.
"""

import contextlib
import gc
import importlib
import pkgutil

import gitext
from gitext.checks import variables
from gitext.plans.claims.ledger import Claim
from gitext.plans.model import Front
from gitext.project import validation
from gitext.project.config.model import Config
from gitext.project.records.kinds import KINDS

# gitext loads these late. pygit2 is left out, as it reads the environment when it is imported.
LIBRARIES = (
    "difflib",
    "encodings.utf_8_sig",
    "psutil",
    "rich.console",
    "rich.table",
    "ruamel.yaml",
    "tomlkit",
    "tomllib",
)


def import_everything():
    modules = [module.name for module in pkgutil.walk_packages(gitext.__path__, "gitext.")]
    for name in (*modules, *LIBRARIES):
        importlib.import_module(name)


def build_validators():
    models = {Config: "forbid", Front: "forbid"} | dict.fromkeys((Claim, *KINDS.values()), "ignore")
    for model, unknown in models.items():
        with contextlib.suppress(validation.Invalid):
            validation.validate(model, {}, unknown)


import_everything()
build_validators()
variables.credentials(variables.allowed({"UNLISTED": "", "HOME": "/"}, ()))
# A collection in a fork would make it copy every page.
gc.collect()
gc.freeze()
