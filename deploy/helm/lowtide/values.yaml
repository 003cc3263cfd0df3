# See docs/how-to/install.md and docs/reference/deployment.md.

# Built from the Dockerfile. Routers and consumers use it too.
image:
  repository: lowtide
  tag: "" # by default, the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: [] # names

# For every service of this chart, as in {slot_seconds: 60}. See docs/reference/settings.md. Routers and consumers are the
# operator's: give those their settings with `kubectl set env`.
settings: {}

# Your own Secret, in place of the generated one. Its keys are token, database-url, amqp-url and redis-url, and
# for each bundled server postgres-password, rabbitmq-password or redis-password. The first two have the user lowtide.
existingSecret: ""

# Namespaces with routed services. Each must exist, and gets a broker login of its own as the Secret lowtide-broker.
brokerNamespaces: []

# Who may connect to the chart's Pods. The hub and Grafana are open to all, and ask for a token or a password.
networkPolicies:
  enabled: true
  kedaNamespaces: [keda] # these may reach the bundled RabbitMQ and Prometheus
  monitoringNamespaces: [monitoring] # these may scrape
  alsoFrom: {} # more peers for a component, as in {decision-engine: [{ipBlock: {cidr: 10.1.0.0/16}}]}

# Each of the five services also takes settings, env, envFrom, volumes, volumeMounts, podAnnotations, nodeSelector,
# tolerations, affinity and priorityClassName.
# Give carbon services' keys to decisionEngine in env or envFrom. To plan on a carbon file in a ConfigMap, give it:
#   settings: {carbon: /etc/carbon/carbon.csv}
#   volumes: [{name: carbon, configMap: {name: carbon}}]
#   volumeMounts: [{name: carbon, mountPath: /etc/carbon}]
hub:
  replicas: 2
  serviceType: ClusterIP
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

decisionEngine:
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}

dispatcher:
  replicas: 1
  # A Secret whose key `kubeconfig` reaches the worker clusters.
  kubeconfigSecret: ""
  # Namespaces of this cluster where it may run jobs, as the context `in-cluster`. Each must exist, and none may
  # be the release's own.
  jobNamespaces: []
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 1Gi}

operator:
  enabled: true # an upgrade to false releases every hold
  replicas: 2
  # Where KEDA asks for request rates, unless monitoring is enabled.
  prometheusUrl: ""
  # The AdmissionCheck that is made where Kueue is installed; "" for none. See docs/start/kueue.md.
  # After a change the old one stays. `helm template` needs --api-versions kueue.x-k8s.io/v1beta2 to make it.
  admissionCheck: carbon
  # For adopted Jobs, as in {observe_only: true}. See docs/how-to/jobs.md.
  settings: {}
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 512Mi}

# It runs as root and mounts two of the host's folders, so the namespace must allow privileged Pods.
cpuScheduler:
  enabled: false
  image: "" # one built with LIBVIRT=true; by default, the image above
  libvirtHostPath: /run/libvirt
  dataHostPath: /var/lib/lowtide-cpu-scheduler # the VMs' original pins, and this host's token for /status
  nodeSelector: {lowtide.dev/libvirt: "true"}
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 512Mi}

# A bundled server is one Pod with no backup, for a trial. For your own, set `bundled: false` and its `url`.
postgres:
  bundled: true
  url: ""
  image: postgres:18
  storage: 8Gi # "" keeps the data only as long as the Pod
  storageClass: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

rabbitmq:
  bundled: true
  url: ""
  # For brokerNamespaces on your own server, as in https://mq:15671. It logs in as `url` does, unless it has a login.
  managementUrl: ""
  image: rabbitmq:4-management
  storage: 2Gi
  storageClass: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

redis:
  bundled: true
  url: ""
  image: redis:8
  storage: 1Gi
  storageClass: ""
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}

# See docs/how-to/operate.md.
monitoring:
  # A Prometheus and a Grafana of its own.
  enabled: false
  prometheus:
    image: prom/prometheus:v3.5.0
    retention: 15d
    storage: 8Gi # "" keeps the samples only as long as the Pod
    storageClass: ""
    alertmanagers: [] # each as HOST:PORT
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}
  grafana:
    image: grafana/grafana:12.1.0
    existingSecret: "" # with the key `password`, in place of the one in RELEASE-grafana
    resources:
      requests: {cpu: 50m, memory: 128Mi}
      limits: {memory: 512Mi}
  # Instead, a ServiceMonitor, a PrometheusRule and the dashboards' ConfigMaps.
  prometheusOperator:
    enabled: false
    labels: {} # by which your Prometheus selects them
