{{- if .Values.rbac.create }}
{{- $name := include "helm-operator.fullname" . }}
{{- $rules := include (.Values.multiTenancy.enabled | ternary "helm-operator.rules.tenants" "helm-operator.rules.everything") . }}
{{- if .Values.clusterRole.create }}
{{ include "helm-operator.grant" (dict "root" . "name" (.Values.clusterRole.name | default $name) "rules" $rules) }}
{{- else }}
{{ include "helm-operator.grant" (dict "root" . "name" $name "namespace" .Release.Namespace "rules" $rules) }}
{{- end }}

{{- if or .Values.multiTenancy.enabled (not .Values.clusterRole.create) }}
{{- /* Releases of one name in several namespaces may share a claim namespace. */}}
{{- $claims := printf "%s-claims-%s" $name .Release.Namespace }}
{{ include "helm-operator.grant" (dict "root" . "name" $claims "namespace" (.Values.claimNamespace | default .Release.Namespace) "rules" (include "helm-operator.rules.claims" .)) }}
{{- if include "helm-operator.fluxV2" . }}
{{ include "helm-operator.grant" (dict "root" . "name" (include "helm-operator.nameInFlux" .) "namespace" (include "helm-operator.fluxNamespace" .) "rules" (include "helm-operator.rules.flux" .)) }}
{{- end }}
{{- if include "helm-operator.issuesCertificate" . }}
{{ include "helm-operator.grant" (dict "root" . "name" (include "helm-operator.admissionName" .) "rules" (include "helm-operator.rules.admission" .)) }}
{{- end }}
{{- end }}
{{- end }}
