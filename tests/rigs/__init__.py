"""Real servers for the tests, on loopback. docs/testing.md describes their fixtures."""
