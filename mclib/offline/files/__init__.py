"""Logs and policies as tables: an export's own columns, the order of its rows, and every slip named."""
