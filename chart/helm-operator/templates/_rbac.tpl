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
{{- if include "helm-operator.fluxV1" . }}
- apiGroups: [helm.fluxcd.io]
  resources: [helmreleases]
  verbs: [get, list, watch, patch]
- apiGroups: [helm.fluxcd.io]
  resources: [helmreleases/status]
  verbs: [patch]
{{- else }}
{{- /* A claim may be held by a HelmRelease of Flux v1, and is stale only if that is gone. */}}
- apiGroups: [helm.fluxcd.io]
  resources: [helmreleases]
  verbs: [get, list]
{{- end }}
{{- if include "helm-operator.fluxV2" . }}
- apiGroups: [helm.toolkit.fluxcd.io]
  resources: [helmreleases]
  verbs: [get, list, watch, patch]
- apiGroups: [helm.toolkit.fluxcd.io]
  resources: [helmreleases/status]
  verbs: [patch]
- apiGroups: [helm.toolkit.fluxcd.io]
  resources: [helmreleases/finalizers]
  verbs: [update]
- apiGroups: [source.toolkit.fluxcd.io]
  resources: [buckets, externalartifacts, gitrepositories, helmcharts, helmrepositories, ocirepositories]
  verbs: [get, list, watch]
- apiGroups: [source.toolkit.fluxcd.io]
  resources: [helmcharts]
  verbs: [create, patch, delete]
{{- /* A release whose account is gone cannot be uninstalled, and is left. */}}
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get]
{{- end }}
- apiGroups: [""]
  resources: [secrets, configmaps, namespaces]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [impersonate]
{{- if include "helm-operator.hasUI" . }}
{{ include "helm-operator.rules.ui" . }}
{{- end }}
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

{{/* The operator leaves alone what a running helm-controller has, and tells that from its Leases. */}}
{{- define "helm-operator.rules.flux" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, watch]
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
