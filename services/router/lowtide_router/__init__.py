"""The router: takes HTTP, picks a flavour, and calls over RabbitMQ."""
