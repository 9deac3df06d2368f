"""What answers are worded and drawn from."""
