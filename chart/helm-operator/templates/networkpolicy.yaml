{{- $policy := .Values.networkPolicy -}}
{{- $flux := include "helm-operator.fluxNamespace" . -}}
{{- /* In Flux's namespace, its policies would keep the API server from the webhook, and httpFrom from the routes. */ -}}
{{- if or $policy.enabled (and (eq $flux .Release.Namespace) (include "helm-operator.fluxIsIsolated" .)) -}}
{{- $egress := and $policy.enabled $policy.egress -}}
{{- with and $egress (include "helm-operator.fluxServers" .) -}}
  {{- $peer := dict "namespaceSelector" (dict "matchLabels" (dict "kubernetes.io/metadata.name" $flux)) "podSelector" (fromYaml .) -}}
  {{- $egress = append $egress (dict "ports" (list (dict "port" 9090)) "to" (list $peer)) -}}
{{- end -}}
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
{{- if include "helm-operator.hasUI" . -}}
  {{- $rule := dict "ports" (list (dict "port" "ui")) -}}
  {{- with $policy.uiFrom }}{{ $_ := set $rule "from" . }}{{ end -}}
  {{- $ingress = append $ingress $rule -}}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "helm-operator.metadata" (list . (include "helm-operator.fullname" .)) }}
spec:
  podSelector:
    matchLabels:
      {{- include "helm-operator.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if $egress }}, Egress{{ end }}]
  {{- with $ingress }}
  ingress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
