{{- $flux := include "helm-operator.fluxNamespace" . -}}
{{- $servers := include "helm-operator.fluxServers" . -}}
{{- if and (ne $flux .Release.Namespace) $servers (include "helm-operator.fluxIsIsolated" .) -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "helm-operator.nameInFlux" . | quote }}
  namespace: {{ quote $flux }}
  labels:
    {{- include "helm-operator.labels" . | nindent 4 }}
spec:
  podSelector:
    {{- $servers | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 9090
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ quote .Release.Namespace }}
          podSelector:
            matchLabels:
              {{- include "helm-operator.selectorLabels" . | nindent 14 }}
    {{- /* Should Flux's own policies be gone, this one alone must not cut its controllers off from each other. */}}
    - from:
        - podSelector: {}
{{- end }}
