"""The decision engine's tables, and every statement that touches them."""
