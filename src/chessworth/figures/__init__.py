"""Boards, heatmaps, charts and pages."""
