"""Jinja templates, and the pages made from them. No stage but the report imports these."""
