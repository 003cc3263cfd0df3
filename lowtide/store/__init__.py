"""SQL plumbing: PostgreSQL, or SQLite for a single process. Each service keeps its own tables."""
