"""Jobs from what `kubectl get` prints of Kubernetes' Jobs and of Kueue's Workloads."""
