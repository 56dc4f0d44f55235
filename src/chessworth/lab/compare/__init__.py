"""Decide between two models, and make the winner its study's champion."""
