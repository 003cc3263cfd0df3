"""Real servers on loopback, and whatever else both tests and benchmarks need. See docs/design/testing.md."""
