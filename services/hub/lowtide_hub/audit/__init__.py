"""The audit log: what a change is recorded as, and what is kept out of the record."""
