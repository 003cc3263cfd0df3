"""The `lowtide` command, and the only package that knows every service."""
