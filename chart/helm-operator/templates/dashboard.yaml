{{- with .Values.dashboards }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ print (include "helm-operator.fullname" $) "-dashboard" | quote }}
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels:
    {{- /* Grafana's sidecar looks for this label by default. */}}
    {{- mergeOverwrite (include "helm-operator.labels" $ | fromYaml) (dict "grafana_dashboard" "1") (.labels | default dict) | toYaml | nindent 4 }}
data:
  helm-operator.json: |
    {{- $.Files.Get "monitoring/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
