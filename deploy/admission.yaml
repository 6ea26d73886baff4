# The optional admission webhook. Point both entries at a Service in front of the
# operator's --admission-listen port, or replace "service" with a "url".
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: helm-operator-admission
webhooks:
  - name: helmreleases.helm.fluxcd.io
    clientConfig:
      service: {namespace: flux, name: helm-operator, port: 9443, path: /validate}
    rules:
      - {apiGroups: [helm.fluxcd.io], apiVersions: [v1], resources: [helmreleases], operations: [CREATE]}
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 3
  - name: crds.helm.fluxcd.io
    clientConfig:
      service: {namespace: flux, name: helm-operator, port: 9443, path: /validate}
    rules:
      - {apiGroups: [apiextensions.k8s.io], apiVersions: [v1], resources: [customresourcedefinitions], operations: [CREATE]}
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
