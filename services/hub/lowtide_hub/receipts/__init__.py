"""What a job emitted, against what it would have."""
