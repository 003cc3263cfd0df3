"""When and where each waiting job starts."""
