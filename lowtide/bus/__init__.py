"""How services talk: over RabbitMQ, or within one process with the same encoded messages."""
