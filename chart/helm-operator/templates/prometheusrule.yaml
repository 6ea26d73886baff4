{{- with .Values.prometheus.rules }}
{{- if .create }}
{{- /* Each shard installs the rules, so each must alert on itself alone. A ServiceMonitor names the job after the Service. */}}
{{- $own := printf "job=%q, namespace=%q" (include "helm-operator.fullname" $) $.Release.Namespace }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "helm-operator.fullname" $ | quote }}
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels:
    {{- mergeOverwrite (include "helm-operator.labels" $ | fromYaml) (.additionalLabels | default dict) | toYaml | nindent 4 }}
spec:
  {{- $.Files.Get "monitoring/rules.yaml" | replace `job=~".*helm-operator.*"` $own | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
