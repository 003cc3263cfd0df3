{{/* The chart's components that have /metrics on their port `http`. */}}
{{- define "lowtide.monitoring.components" -}}
hub decision-engine dispatcher operator cpu-scheduler
{{- end }}

{{- define "lowtide.monitoring.alerts" -}}
{{- $groups := (.Files.Get "files/monitoring/alerts.yml" | fromYaml).groups }}
{{- if .Values.operator.enabled }}
{{- $groups = concat $groups (.Files.Get "files/monitoring/operator-alerts.yml" | fromYaml).groups }}
{{- end }}
{{- dict "groups" $groups | toYaml }}
{{ end }}

{{- define "lowtide.monitoring.containerSecurity" -}}
{allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
{{- end }}

{{/* Takes the user's number. */}}
{{- define "lowtide.monitoring.podSecurity" -}}
{runAsNonRoot: true, runAsUser: {{ . }}, runAsGroup: {{ . }}, fsGroup: {{ . }}, seccompProfile: {type: RuntimeDefault}}
{{- end }}

{{- define "lowtide.monitoring.prometheusConfig" -}}
global: {scrape_interval: 15s, evaluation_interval: 15s}
rule_files: [alerts.yml]
{{- with .Values.monitoring.prometheus.alertmanagers }}
alerting:
  alertmanagers:
    - static_configs: [{targets: {{ toJson . }}}]
{{- end }}
scrape_configs:
  - job_name: lowtide
    authorization: {credentials_file: /etc/lowtide/metrics/token}
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [{{ .Release.Namespace | quote }}]}
        selectors:
          - role: pod
            label: app.kubernetes.io/name=lowtide,app.kubernetes.io/instance={{ .Release.Name }}
            field: status.phase!=Failed,status.phase!=Succeeded
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_component, __meta_kubernetes_pod_container_port_name]
        regex: ({{ include "lowtide.monitoring.components" . | replace " " "|" }});http
        action: keep
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
        target_label: job
        replacement: lowtide-$1
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
      - source_labels: [job, __meta_kubernetes_pod_node_name]
        regex: lowtide-cpu-scheduler;(.+)
        target_label: instance
  # Whoever can make a Pod can be scraped here, so no token is sent.
  - job_name: routed
    # A Pod's own labels give way, or it could be charged to another namespace's ledger.
    metric_relabel_configs: [{action: labeldrop, regex: exported_routed_service}]
    kubernetes_sd_configs:
      - role: pod
        selectors:
          - role: pod
            label: lowtide.dev/routed-service,app.kubernetes.io/component in (router,consumer)
            field: status.phase!=Failed,status.phase!=Succeeded
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: metrics, action: keep}
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
        target_label: job
        replacement: lowtide-$1
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
      - source_labels: [__meta_kubernetes_namespace, __meta_kubernetes_pod_label_lowtide_dev_routed_service]
        separator: /
        target_label: routed_service
{{- end }}
