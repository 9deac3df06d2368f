"""Telling a lack of memory from a bug, when the process's memory is capped."""

import mmap
import re
import sys
from functools import cache

# What the loader, Python, Rust, C++, OpenBLAS and wasmtime say when the system refuses them memory,
# or the stack for a new thread.
_REFUSED = re.compile(
    r"cannot allocate memory|out ?of ?memory|memory allocation|bad_alloc|failed to map segment"
    r"|cannot map zero-fill pages|mmap failed|(can't|could not|failed to) (start|spawn|create)"
    r"[\w ]* thread|pthread_create failed|thread creation failed|resource temporarily unavailable",
    re.IGNORECASE,
)
_LAST_BYTES = 16 << 20  # with less room than this, even small allocations fail; a guess


@cache  # once memory has run out, not even `resource` could be imported
def is_capped() -> bool:
    """Return whether the process has a limit on its memory, as `ulimit -v` or `-d` sets."""
    if sys.platform == "win32":
        return False
    import resource  # Windows has no such module.

    caps = (resource.getrlimit(cap)[0] for cap in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(cap != resource.RLIM_INFINITY for cap in caps)


def tells_of_refusal(message: str) -> bool:
    """Return whether a library's `message` says that it was refused memory."""
    return bool(_REFUSED.search(message))


def _is_exhausted() -> bool:
    """Return whether even a small block of memory can no longer be had."""
    try:
        mmap.mmap(-1, _LAST_BYTES, access=mmap.ACCESS_COPY).close()
    except (OSError, MemoryError):
        return True
    return False


def ran_out(error: BaseException | None) -> bool:
    """Return whether a lack of memory caused this `error`.

    Under a cap, libraries seldom raise `MemoryError`. Another error counts only if it says that
    memory was refused, or if there is none left.
    """
    while error is not None:
        if isinstance(error, MemoryError):
            return True
        # These kinds may quote the user's data, which can say anything.
        message = "" if isinstance(error, ValueError | LookupError) else str(error)
        if is_capped() and (_is_exhausted() or tells_of_refusal(message)):
            return True
        error = error.__cause__ or error.__context__
    return False
