"""The hub's tables, and every statement that touches them."""
