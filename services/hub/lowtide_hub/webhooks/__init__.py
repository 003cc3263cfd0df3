"""Teams' webhooks: what the admin sets, what is sent, how it is signed, and when it is tried again."""
