"""The dispatcher: starts, watches and stops runs on Kubernetes or as local processes."""
