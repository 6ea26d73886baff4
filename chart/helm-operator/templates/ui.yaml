{{- if include "helm-operator.hasUI" . -}}
{{- $name := include "helm-operator.uiName" . -}}
{{- /* A Service of its own, so that an Ingress cannot lead to the routes that have no authentication. */ -}}
apiVersion: v1
kind: Service
{{ include "helm-operator.metadata" (list . $name) }}
spec:
  selector:
    {{- include "helm-operator.selectorLabels" . | nindent 4 }}
  ports:
    - name: ui
      port: 3031
      targetPort: ui
{{- with .Values.ui.ingress }}
{{- if .enabled }}
{{- $host := (urlParse $.Values.ui.url).hostname }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "helm-operator.metadata" (list $ $name) }}
  {{- with .annotations }}
  annotations:
    {{- range $key, $value := . }}
    {{ $key }}: {{ quote $value }}
    {{- end }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with .tlsSecretName }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ quote $name }}
                port: {name: ui}
{{- end }}
{{- end }}
{{- end }}
