"""Boards and charts, which stages may draw. Pages are apart from them, in `html`."""
