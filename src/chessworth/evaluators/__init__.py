"""One protocol for engines, tablebases and label tables; the label store."""
