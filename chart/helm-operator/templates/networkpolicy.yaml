{{- $policy := .Values.networkPolicy -}}
{{- if $policy.enabled -}}
{{- $ingress := list -}}
{{- /* A rule with no peers would let everyone in. */ -}}
{{- with $policy.httpFrom -}}
  {{- $ingress = append $ingress (dict "ports" (list (dict "port" "http")) "from" .) -}}
{{- end -}}
{{- if .Values.admissionWebhook.enabled -}}
  {{- $rule := dict "ports" (list (dict "port" "admission")) -}}
  {{- with $policy.admissionFrom }}{{ $_ := set $rule "from" . }}{{ end -}}
  {{- $ingress = append $ingress $rule -}}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "helm-operator.metadata" (list . (include "helm-operator.fullname" .)) }}
spec:
  podSelector:
    matchLabels:
      {{- include "helm-operator.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  {{- with $ingress }}
  ingress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $policy.egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
