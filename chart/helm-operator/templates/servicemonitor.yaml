{{- with .Values.prometheus.serviceMonitor }}
{{- if .create }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "helm-operator.fullname" $ | quote }}
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels:
    {{- mergeOverwrite (include "helm-operator.labels" $ | fromYaml) (.additionalLabels | default dict) | toYaml | nindent 4 }}
spec:
  namespaceSelector:
    matchNames:
      - {{ $.Release.Namespace | quote }}
  selector:
    matchLabels:
      {{- include "helm-operator.selectorLabels" $ | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      {{- with .interval }}
      interval: {{ quote . }}
      {{- end }}
      {{- with .scrapeTimeout }}
      scrapeTimeout: {{ quote . }}
      {{- end }}
{{- end }}
{{- end }}
