"""The price of electricity in each zone, for clusters that pay by it."""
