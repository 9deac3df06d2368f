"""The classifier that users hold, and the ways to make one."""
