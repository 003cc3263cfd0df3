# lowtide submit examples/pipeline.yaml
- {job_id: fetch, cpu: 1, mem_gb: 1, runtime_minutes: 20, command: [echo, fetched]}
- {job_id: train-small, after: [fetch], cpu: 1, mem_gb: 1, runtime_minutes: 60, command: [echo, trained]}
- {job_id: train-large, after: [fetch], cpu: 2, mem_gb: 1, runtime_minutes: 120, command: [echo, trained]}
- job_id: compare
  after: [train-small, train-large]
  cpu: 1
  mem_gb: 1
  runtime_minutes: 10
  deadline_minutes: 1440
  command: [echo, compared]
