{{- /* What values.schema.json cannot say, or not in words that help. It renders nothing. */ -}}

{{- if and (gt (int .Values.replicaCount) 1) (not (include "helm-operator.elects" .)) }}
{{- fail "without an election every replica would act: set replicaCount to 1, or leaderElection.enabled to true" }}
{{- end }}

{{- if and (not (include "helm-operator.fluxV2" .)) (or .Values.eventsAddr .Values.featureGates (eq (.Values.fluxSources | default "") "direct")) }}
{{- fail "eventsAddr, featureGates and fluxSources are for the HelmReleases of Flux 2: add flux-v2 to apis" }}
{{- end }}

{{- if regexMatch "(^|/)fluxcd/helm-operator:1\\." (include "helm-operator.image" .) }}
{{- fail "image.repository and image.tag name Flux v1's image, which this chart cannot run: set them to an image of this operator" }}
{{- end }}

{{- if and .Values.admissionWebhook.caBundle (not .Values.admissionWebhook.certSecretName) }}
{{- fail "admissionWebhook.caBundle needs admissionWebhook.certSecretName: without it the operator makes a certificate and writes the bundle" }}
{{- end }}

{{- if and (include "helm-operator.hasUI" .) .Values.rbac.create (not .Values.clusterRole.create) }}
{{- fail "ui.enabled needs the right to impersonate users, which no Role of a namespace can give: set clusterRole.create, or make the roles yourself with rbac.create=false" }}
{{- end }}

{{- if contains "\x00" (.Values.git.ssh.known_hosts | default "") }}
{{- fail "git.ssh.known_hosts looks like UTF-16, which PowerShell's > writes: save it as UTF-8" }}
{{- end }}

{{- /*
With createCRD, Flux v1's chart made the CRD part of the release. Helm would delete it
on an upgrade to this chart, and every HelmRelease with it. Whoever installs for one
namespace may not be allowed to look, and could not have made it either.
*/ -}}
{{- if and .Release.IsUpgrade (or .Values.createCRD .Values.clusterRole.create) }}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "helmreleases.helm.fluxcd.io" }}
{{- $notes := .metadata.annotations | default dict }}
{{- $owned := and (eq (get $notes "meta.helm.sh/release-name") $.Release.Name) (eq (get $notes "meta.helm.sh/release-namespace") $.Release.Namespace) }}
{{- if and (or $owned $.Values.createCRD) (ne (get $notes "helm.sh/resource-policy") "keep") }}
{{- fail "this upgrade could delete the HelmRelease CRD, and every HelmRelease: first run kubectl annotate crd helmreleases.helm.fluxcd.io helm.sh/resource-policy=keep" }}
{{- end }}
{{- end }}
{{- end }}

{{- /* A new pod waits for an old one only if that is in an election, with the same claims. */ -}}
{{- if and .Release.IsUpgrade (include "helm-operator.elects" .) }}
{{- with lookup "apps/v1" "Deployment" .Release.Namespace (include "helm-operator.fullname" .) }}
{{- $claims := dict "old" $.Release.Namespace "new" ($.Values.claimNamespace | default $.Release.Namespace) }}
{{- range (first .spec.template.spec.containers).args }}
{{- if hasPrefix "--claim-namespace=" . }}{{ $_ := set $claims "old" (trimPrefix "--claim-namespace=" .) }}{{ end }}
{{- end }}
{{- $alone := and (eq .spec.strategy.type "Recreate") (eq (first .spec.template.spec.containers).name "helm-operator") }}
{{- if and .spec.replicas (or $alone (ne $claims.old $claims.new)) }}
{{- fail (printf "with an election turned on or claimNamespace changed, old and new pods would both act: first run kubectl --namespace %s scale deployment/%s --replicas 0" $.Release.Namespace .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
