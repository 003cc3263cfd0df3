"""What every service process has: HTTP, health, logs, loops and a clean stop."""
