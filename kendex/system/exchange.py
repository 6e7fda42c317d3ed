"""Exchanging two paths, so that whoever reads one of them never finds it absent."""

import errno
import os
import sys

_AT_FDCWD = -100
_EXCHANGE = 2
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def _atomically(first: str, second: str) -> bool:
    """False where the system or the file system cannot do that."""
    import ctypes

    system = ctypes.CDLL(None, use_errno=True)
    one = os.fsencode(first)
    other = os.fsencode(second)
    if sys.platform == "darwin":
        failed = system.renamex_np(one, other, _EXCHANGE)
    elif hasattr(system, "renameat2"):
        failed = system.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE)
    else:
        return False
    code = ctypes.get_errno()
    if failed and code not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), first)
    return not failed


def resume(target: str, slot: str) -> None:
    """Finish an exchange by three renames that was cut short."""
    aside = f"{slot}.aside"
    if os.path.lexists(aside):
        if not os.path.lexists(target):
            os.rename(slot, target)
        os.rename(aside, slot)


def exchange(target: str, slot: str) -> bool:
    """Give `target` what `slot` holds and `slot` what `target` holds. One of the two may be nothing.

    Gives whether `target` held anything.
    """
    if not os.path.lexists(target):
        try:
            os.rename(slot, target)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.rename(slot, target)
        return False
    if not os.path.lexists(slot):
        os.rename(target, slot)
    elif not _atomically(target, slot):
        os.rename(target, f"{slot}.aside")
        resume(target, slot)
    return True
