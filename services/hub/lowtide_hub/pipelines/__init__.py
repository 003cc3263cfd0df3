"""Jobs that run after other jobs: their links, and how they share their slack."""
