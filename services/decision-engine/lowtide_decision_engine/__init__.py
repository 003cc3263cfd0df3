"""The decision engine: knows the grid, and proposes where and when each job runs."""
