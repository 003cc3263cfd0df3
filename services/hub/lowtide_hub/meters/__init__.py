"""A run's energy, from the counters that Kepler and dcgm-exporter keep of its Pods."""
