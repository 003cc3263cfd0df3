# The sample target in three flavours, routed by the operator. Its namespace must be in the chart's brokerNamespaces.
# Change each `image` to the one that you pushed for the chart.
#
#   kubectl -n demo apply -f examples/kubernetes/average.yaml

apiVersion: scheduling.carbonrouter.io/v1alpha1
kind: TrafficSchedule
metadata: {name: average}
spec:
  scheduler: {policy: forecast-aware-global, targetError: 0.15, carbonTarget: GB}
  consumer:
    autoscaling: {minReplicaCount: 1, maxReplicaCount: 6}
  target:
    autoscaling: {minReplicaCount: 1, maxReplicaCount: 8}
---
apiVersion: v1
kind: Service
metadata:
  name: average
  labels: {carbonrouter/enabled: "true"}
spec:
  selector: {app: average}
  ports:
    - {name: http, port: 80, targetPort: 8090}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: average-100
  labels: {carbonrouter/parent-service: average, carbonstat.precision: "100", carbonstat.emissions: "1"}
spec:
  selector:
    matchLabels: {app: average, carbonstat.precision: "100"}
  template:
    metadata:
      labels: {app: average, carbonstat.precision: "100"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: target
          image: lowtide:0.1.0
          command: [python, -m, lowtide_cli.demo.target, --host, 0.0.0.0, --precision, "100"]
          ports: [{name: http, containerPort: 8090}]
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: average-50
  labels: {carbonrouter/parent-service: average, carbonstat.precision: "50", carbonstat.emissions: "0.6"}
spec:
  selector:
    matchLabels: {app: average, carbonstat.precision: "50"}
  template:
    metadata:
      labels: {app: average, carbonstat.precision: "50"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: target
          image: lowtide:0.1.0
          command: [python, -m, lowtide_cli.demo.target, --host, 0.0.0.0, --precision, "50"]
          ports: [{name: http, containerPort: 8090}]
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: average-30
  labels: {carbonrouter/parent-service: average, carbonstat.precision: "30", carbonstat.emissions: "0.3"}
spec:
  selector:
    matchLabels: {app: average, carbonstat.precision: "30"}
  template:
    metadata:
      labels: {app: average, carbonstat.precision: "30"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: target
          image: lowtide:0.1.0
          command: [python, -m, lowtide_cli.demo.target, --host, 0.0.0.0, --precision, "30"]
          ports: [{name: http, containerPort: 8090}]
          readinessProbe: {httpGet: {path: /readyz, port: http}}
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
