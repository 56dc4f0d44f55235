"""The one exception that users are meant to see."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class ChessworthError(Exception):
    """Something the user can fix. The message names the cause and the fix, in a line or two."""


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
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        fix = "Free some space" if error.errno == errno.ENOSPC else "Check the path and its rights"
        print(f"error: {where}{error.strerror or error}. {fix}, then try again.", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
