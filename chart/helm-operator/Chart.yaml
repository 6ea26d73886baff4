apiVersion: v2
name: helm-operator
description: Keeps Helm releases in step with HelmRelease objects (helm.fluxcd.io/v1 and helm.toolkit.fluxcd.io/v2)
type: application
# `make dist` replaces both with the version of the commit that it packages.
version: 0.0.0-dev
appVersion: dev
keywords: [helm, gitops, operator]
annotations:
  licenses: Apache-2.0
