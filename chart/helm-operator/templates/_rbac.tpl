{{/* A role and its binding to the operator. It takes root, name, rules, and a namespace unless it is for the cluster. */}}
{{- define "helm-operator.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" -}}
{{- $metadata := dict "name" .name "labels" (include "helm-operator.labels" .root | fromYaml) -}}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- trim .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "helm-operator.serviceAccountName" .root | quote }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{/* Releases are made with the operator's own rights, and a chart may hold anything. */}}
{{- define "helm-operator.rules.everything" -}}
- apiGroups: ["*"]
  resources: ["*"]
  verbs: ["*"]
{{- if .Values.clusterRole.create }}
- nonResourceURLs: ["*"]
  verbs: ["*"]
{{- end }}
{{- end }}

{{/* Releases are made as the tenants' accounts, so the operator only watches and reports. */}}
{{- define "helm-operator.rules.tenants" -}}
- apiGroups: [helm.fluxcd.io]
  resources: [helmreleases]
  verbs: [get, list, watch, patch]
- apiGroups: [helm.fluxcd.io]
  resources: [helmreleases/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [secrets, configmaps, namespaces]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [impersonate]
{{- if .Values.clusterRole.create }}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  verbs: [get, list, watch]
{{- end }}
{{- end }}

{{- define "helm-operator.rules.claims" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, watch, create, update, patch, delete]
{{- if include "helm-operator.issuesCertificate" . }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "helm-operator.admissionName" . }}]
  verbs: [get, update]
{{- /* RBAC cannot limit a create to one name. */}}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
{{- end }}
{{- end }}

{{- define "helm-operator.rules.admission" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [{{ include "helm-operator.admissionName" . }}]
  verbs: [get, update]
{{- end }}

{{- define "helm-operator.issuesCertificate" -}}
{{ if and .Values.admissionWebhook.enabled (not .Values.admissionWebhook.certSecretName) }}true{{ end }}
{{- end }}
