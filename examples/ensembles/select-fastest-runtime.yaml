# Sample each group, learn its runtime, and then run the fastest first.
# After `lowtide up --demo`: lowtide ensemble submit examples/ensembles/select-fastest-runtime.yaml --watch
name: select-fastest-runtime
check_seconds: 0.5
algorithm:
  name: select-fastest-runtime
  options:
    minSamples: 1
    terminateChecks: 2
members:
  - {name: pool, cluster: demo-coal, node: {cpu: 0.25, mem_gb: 0.25}, max_size: 2}
jobs:
  - {name: slow, count: 4, command: [sleep, "6"]}
  - {name: quick, count: 8, command: [sleep, "0.2"]}
