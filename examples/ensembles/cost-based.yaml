# Work goes where price times runtime is least. The member at twice the price is 60 times as fast, and wins.
# After `lowtide up --demo`: lowtide ensemble submit examples/ensembles/cost-based.yaml --watch
name: cost-based
check_seconds: 0.5
algorithm:
  name: cost-based
  options:
    minSamples: 1
    terminateChecks: 2
members:
  - {name: cheap, cluster: demo-coal, node: {cpu: 0.25, mem_gb: 0.25}, max_size: 2, price_per_node_hour: 1}
  - {name: dear, cluster: demo-coal, node: {cpu: 0.25, mem_gb: 0.25}, max_size: 2, price_per_node_hour: 2}
jobs:
  - name: solve
    count: 8
    command: [sh, -c, 'if [ "$LOWTIDE_MEMBER" = dear ]; then sleep 0.2; else sleep 12; fi']
