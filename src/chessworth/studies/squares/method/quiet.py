"""Until the arena imports it from `sample`."""

from chessworth.studies.squares.method.sample import quiet_mask as quiet_mask
