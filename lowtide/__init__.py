"""What two or more Lowtide services need: value types, messages and plumbing. It decides nothing."""

__version__ = "0.1.0"
