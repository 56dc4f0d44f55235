"""What a piece is worth on each square, by the paper's method and by an adjusted one."""
