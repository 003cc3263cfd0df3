# The least access that the dispatcher needs on a worker cluster. See docs/how-to/clusters.md.
#
#   kubectl --context WORKER apply -f deploy/worker-cluster.yaml

apiVersion: v1
kind: Namespace
metadata: {name: lowtide-jobs}
---
# The account lives apart from the jobs, since a job may name any account of its own namespace.
apiVersion: v1
kind: Namespace
metadata: {name: lowtide-access}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: lowtide-dispatcher, namespace: lowtide-access}
automountServiceAccountToken: false
---
# Kubernetes fills it with a token, which lasts until the Secret is deleted.
apiVersion: v1
kind: Secret
metadata:
  name: lowtide-dispatcher
  namespace: lowtide-access
  annotations: {kubernetes.io/service-account.name: lowtide-dispatcher}
type: kubernetes.io/service-account-token
---
# A team's own namespace needs a copy of this Role and its RoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: lowtide-dispatcher, namespace: lowtide-jobs}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, list, watch, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, delete]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}
  - {apiGroups: [""], resources: [services, secrets], verbs: [create, get, patch, delete]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create, get, patch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [create, get]}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceclaimtemplates], verbs: [create, get, patch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [create, get, list, watch, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: lowtide-dispatcher, namespace: lowtide-jobs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lowtide-dispatcher}
subjects: [{kind: ServiceAccount, name: lowtide-dispatcher, namespace: lowtide-access}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lowtide-dispatcher}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  - {apiGroups: [""], resources: [limitranges], verbs: [list]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lowtide-dispatcher}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lowtide-dispatcher}
subjects: [{kind: ServiceAccount, name: lowtide-dispatcher, namespace: lowtide-access}]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: lowtide-placeholder}
value: -10
preemptionPolicy: Never
description: Pods that hold the idle nodes of Lowtide's ensembles
