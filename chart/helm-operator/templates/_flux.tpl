{{/* Each of these is empty if it does not hold. An upgrade with --reuse-values may lack the values. */}}
{{- define "helm-operator.fluxV1" -}}
{{ if has "flux-v1" (.Values.apis | default (list "flux-v1")) }}true{{ end }}
{{- end }}

{{- define "helm-operator.fluxV2" -}}
{{ if has "flux-v2" (.Values.apis | default list) }}true{{ end }}
{{- end }}

{{- define "helm-operator.takesArtifacts" -}}
{{ if and (include "helm-operator.fluxV2" .) (ne (.Values.fluxSources | default "") "direct") }}true{{ end }}
{{- end }}

{{/* Whether Flux's NetworkPolicies close its namespace to all others. */}}
{{- define "helm-operator.fluxIsIsolated" -}}
{{- if include "helm-operator.fluxV2" . -}}
{{- if kindIs "bool" .Values.networkPolicy.flux -}}
{{ if .Values.networkPolicy.flux }}true{{ end }}
{{- else if lookup "networking.k8s.io/v1" "NetworkPolicy" (include "helm-operator.fluxNamespace" .) "allow-egress" -}}
true
{{- end -}}
{{- end -}}
{{- end }}

{{- define "helm-operator.fluxNamespace" -}}
{{ .Values.fluxNamespace | default "flux-system" }}
{{- end }}

{{/* The name of an object in Flux's namespace, which releases of one name in several namespaces share. */}}
{{- define "helm-operator.nameInFlux" -}}
{{ include "helm-operator.fullname" . }}-flux-{{ .Release.Namespace }}
{{- end }}

{{/* A selector of the pods of Flux that the operator calls, all on port 9090. Empty if it calls none. */}}
{{- define "helm-operator.fluxServers" -}}
{{- $apps := list -}}
{{- if include "helm-operator.takesArtifacts" . }}{{ $apps = list "source-controller" "source-watcher" }}{{ end -}}
{{- if .Values.eventsAddr }}{{ $apps = append $apps "notification-controller" }}{{ end -}}
{{- with $apps -}}
matchExpressions:
  - {key: app, operator: In, values: {{ toJson . }}}
{{- end -}}
{{- end }}

{{/* The flags for Flux 2 and for remote clusters, by name. Metrics and probes stay on the one port of --listen. */}}
{{- define "helm-operator.fluxFlags" -}}
{{- with .Values.insecureKubeConfig }}
insecure-kubeconfig-exec: {{ .exec | default false }}
insecure-kubeconfig-tls: {{ .tls | default false }}
{{- end }}
{{- if include "helm-operator.fluxV2" . }}
{{- $gates := list }}
{{- range $gate, $on := .Values.featureGates }}{{ $gates = append $gates (printf "%s=%t" $gate $on) }}{{ end }}
apis: {{ join "," .Values.apis | quote }}
events-addr: {{ .Values.eventsAddr | default "" | quote }}
feature-gates: {{ join "," $gates | quote }}
flux-namespace: {{ include "helm-operator.fluxNamespace" . | quote }}
flux-sources: {{ .Values.fluxSources | default "" | quote }}
health-addr: "0"
metrics-addr: "0"
{{- end }}
{{- end }}
