"""What each piece contributes to an evaluation: Shapley values, with error bars."""
