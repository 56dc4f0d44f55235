"""What a PGN file may hold. Each is far above anything real; a game past one is rejected."""

MAX_PLIES = 20_000
"""The longest game that the 75-move rule allows has fewer than 18,000."""
MAX_GAME = 2_000_000
"""Characters in one game, with its tags, comments and variations."""
MAX_LINE = 1_000_000
"""Characters in one line."""
MAX_COMMENT = 100_000
"""Characters in one comment or tag."""
MAX_NESTING = 100
"""Variations inside variations."""
