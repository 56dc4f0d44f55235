"""The one exception that users are meant to see."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_NO_MEMORY = re.compile(
    r"(?i)can(?:no|')t allocate memory|out of memory|bad_alloc|failed to map segment"
    r"|can't start new thread|could not spawn threads"
)


class ChessworthError(Exception):
    """Something the user can fix. The message names the cause and the fix, in a line or two."""


def advice(error: OSError) -> str:
    """What to do about it. Polars and Arrow give the cause in words alone."""

    def is_among(*codes: int) -> bool:
        return any(error.errno == code or os.strerror(code) in str(error) for code in codes)

    if is_among(errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "Free some space or choose another path"
    if is_among(errno.EACCES, errno.EPERM, errno.EROFS):
        return "Change its permissions or choose another path"
    return "Check the path"


def _is_out_of_memory(error: BaseException) -> bool:
    """PyTorch, Polars and the loader of libraries each say it in their own way."""
    return isinstance(error, MemoryError) or bool(_NO_MEMORY.search(str(error)))


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with a short message and status 2, not a traceback, on fixable errors."""
    try:
        yield
    except ChessworthError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:
        sys.exit(141)  # the reader, such as `head`, has seen enough
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    except BaseException as error:  # a panic in Rust is no Exception
        if _is_out_of_memory(error):
            message = (
                "Out of memory. Use fewer games or positions, a smaller depth or batch, or fewer "
                "workers (CHESSWORTH_WORKERS); labels made so far are kept."
            )
        elif isinstance(error, OSError):
            where = f"{error.filename}: " if error.filename else ""
            message = f"{where}{error.strerror or error}. {advice(error)}, then try again."
        else:
            raise
        print(f"error: {message}", file=sys.stderr)
        sys.exit(2)
