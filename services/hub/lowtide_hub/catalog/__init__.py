"""What an admin offers to teams besides clusters: scaling groups and folders."""
