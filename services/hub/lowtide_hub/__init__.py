"""The hub: admits jobs, commits plans, opens gates and writes receipts."""
