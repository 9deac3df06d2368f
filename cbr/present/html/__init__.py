"""The audit as one page that works offline."""
