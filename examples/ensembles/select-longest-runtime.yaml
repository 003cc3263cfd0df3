# Sample each group, learn its runtime, and then run the longest first.
# After `lowtide up --demo`: lowtide ensemble submit examples/ensembles/select-longest-runtime.yaml --watch
name: select-longest-runtime
check_seconds: 0.5
algorithm:
  name: select-longest-runtime
  options:
    minSamples: 1
    terminateChecks: 2
members:
  - {name: pool, cluster: demo-coal, node: {cpu: 0.25, mem_gb: 0.25}, max_size: 2}
jobs:
  - {name: quick, count: 8, command: [sleep, "0.2"]}
  - {name: slow, count: 4, command: [sleep, "6"]}
