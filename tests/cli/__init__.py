"""The `lowtide` command as a real process, mostly against one shared `lowtide up`."""
