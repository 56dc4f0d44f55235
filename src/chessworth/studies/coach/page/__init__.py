"""The coaching page, the drills, and the review of one game."""
