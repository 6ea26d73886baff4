{{- define "helm-operator.webhook" -}}
clientConfig:
  service:
    namespace: {{ quote .Release.Namespace }}
    name: {{ include "helm-operator.admissionName" . }}
    port: 443
    path: /validate
  {{- /* Left out otherwise, so that an upgrade keeps the one that the operator wrote. */}}
  {{- with .Values.admissionWebhook.caBundle }}
  caBundle: {{ include "helm-operator.plainText" . | b64enc }}
  {{- end }}
admissionReviewVersions: [v1]
failurePolicy: Ignore
timeoutSeconds: {{ int .Values.admissionWebhook.timeoutSeconds }}
{{- end }}

{{- if .Values.admissionWebhook.enabled -}}
{{- /* A Service of its own, so that service.type cannot expose a port that has no authentication. */ -}}
apiVersion: v1
kind: Service
{{ include "helm-operator.metadata" (list . (include "helm-operator.admissionName" .)) }}
spec:
  selector:
    {{- include "helm-operator.selectorLabels" . | nindent 4 }}
  ports:
    - name: admission
      port: 443
      targetPort: 9443
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "helm-operator.admissionName" . }}
  labels:
    {{- include "helm-operator.labels" . | nindent 4 }}
  {{- with .Values.admissionWebhook.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
  - name: helmreleases.helm.fluxcd.io
    {{- include "helm-operator.webhook" . | nindent 4 }}
    sideEffects: None
    {{- with include "helm-operator.watchedNamespace" . }}
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ quote . }}
    {{- end }}
    rules:
      {{- if include "helm-operator.fluxV1" . }}
      - {apiGroups: [helm.fluxcd.io], apiVersions: [v1], resources: [helmreleases], operations: [CREATE]}
      {{- end }}
      {{- if include "helm-operator.fluxV2" . }}
      - {apiGroups: [helm.toolkit.fluxcd.io], apiVersions: [v2], resources: [helmreleases], operations: [CREATE]}
      {{- end }}
  {{- /* An operator for one namespace has no say over the cluster's CRDs. */}}
  {{- if .Values.clusterRole.create }}
  - name: crds.helm.fluxcd.io
    {{- include "helm-operator.webhook" . | nindent 4 }}
    sideEffects: NoneOnDryRun
    rules:
      - {apiGroups: [apiextensions.k8s.io], apiVersions: [v1], resources: [customresourcedefinitions], operations: [CREATE]}
  {{- end }}
{{- end }}
