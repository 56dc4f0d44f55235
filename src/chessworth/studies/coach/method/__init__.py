"""Judge moves, compare a player with their opponents, and choose what to teach."""
