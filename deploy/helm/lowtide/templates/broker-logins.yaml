{{- /* It also runs with no namespace listed, to revoke the login of the last one that was. */}}
{{- if include "lowtide.keepsLogins" $ }}
{{- $own := dict "root" $ "component" "broker-logins" }}
{{- $name := printf "%s-broker-logins" .Release.Name }}
{{- $management := .Values.rabbitmq.managementUrl }}
{{- if .Values.rabbitmq.bundled }}
{{- $management = printf "http://%s:15672" (include "lowtide.host" (dict "root" $ "component" "rabbitmq")) }}
{{- else if not $management }}
{{- fail "brokerNamespaces makes a login for each namespace, on your own RabbitMQ too; set rabbitmq.managementUrl, or make the logins yourself as docs/reference/deployment.md says" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "lowtide.metadata" $own | nindent 2 }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "lowtide.metadata" $own | nindent 2 }}
data:
  management-url: {{ b64enc $management | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lowtide.metadata" $own | nindent 2 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "lowtide.selectorLabels" $own | nindent 6 }}
  template:
    {{- include "lowtide.program" (dict "root" $ "component" "broker-logins" "restart" "Always" "env" (list
      (dict "name" "LOWTIDE_BROKER_NAMESPACES" "value" (toJson .Values.brokerNamespaces))
      (include "lowtide.fromSecret" (list "LOWTIDE_AMQP_URL" (include "lowtide.secretName" $) "amqp-url") | fromJson)
      (include "lowtide.fromSecret" (list "LOWTIDE_MANAGEMENT_URL" $name "management-url") | fromJson))
    ) | nindent 4 }}

{{- range .Values.brokerNamespaces }}
{{- $role := printf "%s-%s" $.Release.Namespace $name }}
---
{{- /* Made empty here, so that it goes with the release, and filling it takes no right to create Secrets. */}}
apiVersion: v1
kind: Secret
metadata:
  name: lowtide-broker
  namespace: {{ quote . }}
  labels:
    {{- include "lowtide.labels" (dict "root" $ "component" "secrets") | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $role }}, namespace: {{ quote . }}}
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [lowtide-broker], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $role }}, namespace: {{ quote . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
