"""The consumer: takes calls off the queues, forwards them, and reports what was served."""
