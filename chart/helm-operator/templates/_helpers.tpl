{{/* Names and the selector equal those of Flux v1's chart, so that an upgrade from it finds its objects. */}}
{{- define "helm-operator.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "helm-operator.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (print .Release.Name "-" $name) -}}
{{ .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "helm-operator.selectorLabels" -}}
app: {{ include "helm-operator.name" . | quote }}
release: {{ .Release.Name | quote }}
{{- end }}

{{- define "helm-operator.labels" -}}
{{ include "helm-operator.selectorLabels" . }}
app.kubernetes.io/name: {{ include "helm-operator.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The metadata of a namespaced object. It takes the root context and a name. */}}
{{- define "helm-operator.metadata" -}}
{{- $root := first . -}}
metadata:
  name: {{ last . | quote }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels:
    {{- include "helm-operator.labels" $root | nindent 4 }}
{{- end }}

{{- define "helm-operator.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default (.Values.serviceAccount.create | ternary (include "helm-operator.fullname" .) "default") }}
{{- end }}

{{/* It names a Service too, hence the length. */}}
{{- define "helm-operator.admissionName" -}}
{{ include "helm-operator.fullname" . | trunc 53 | trimSuffix "-" }}-admission
{{- end }}

{{- define "helm-operator.repositoriesSecretName" -}}
{{- $own := print (include "helm-operator.fullname" .) "-repositories" -}}
{{- with .Values.configureRepositories -}}
{{ .secretName | default (empty .repositories | ternary "flux-helm-repositories" $own) }}
{{- end -}}
{{- end }}

{{- define "helm-operator.image" -}}
{{- with .Values.image -}}
{{- /* YAML reads a tag such as 20260101 as a float, which would print with an exponent. */ -}}
{{- $tag := kindIs "float64" .tag | ternary (int64 .tag) .tag -}}
{{ .repository }}:{{ $tag | default $.Chart.AppVersion | toString | replace "+" "_" }}{{ with .digest }}@{{ . }}{{ end }}
{{- end -}}
{{- end }}

{{/* Empty for all namespaces. */}}
{{- define "helm-operator.watchedNamespace" -}}
{{ .Values.clusterRole.create | ternary (.Values.allowNamespace | default "") .Release.Namespace }}
{{- end }}

{{/* Empty if there is no election. A shard always has one. */}}
{{- define "helm-operator.elects" -}}
{{ if or .Values.leaderElection.enabled .Values.watchLabelSelector }}true{{ end }}
{{- end }}

{{/* Text without what Windows editors and --set-file leave in it. */}}
{{- define "helm-operator.plainText" -}}
{{ . | default "" | replace "\ufeff" "" | replace "\r" "" | trimAll "\n" }}
{{- end }}
