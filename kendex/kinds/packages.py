"""What the records show of installed Pi packages, and of the hooks that they carry."""

from kendex.kinds.registry import kind_of
from kendex.model import Key, Output, Record, Records
from kendex.runtime import table

VENDOR = "vendor"
HOOK_TABLE = f"{VENDOR}/{table.NAME}"  # A package that has one runs on the hook runtime.
OWN_RUNTIME = f"{VENDOR}/runtime/"


def packages_in(records: Records) -> dict[Key, Output]:
    """The folder of each that has one."""
    return {key: record.folder for key, record in records.items() if kind_of(key).is_package and record.folder}


def has_hook_table(record: Record) -> bool:
    """Whether it runs on the hook runtime: the scope's, or a copy of its own."""
    folder = record.folder
    return folder is not None and HOOK_TABLE in folder.digest


def is_on_scopes_runtime(record: Record) -> bool:
    folder = record.folder
    return folder is not None and HOOK_TABLE in folder.digest and f"{OWN_RUNTIME}run.py" not in folder.digest
