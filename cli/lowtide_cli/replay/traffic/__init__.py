"""Replaying a routed service: the production policies and ledger on the carbon of the past."""
