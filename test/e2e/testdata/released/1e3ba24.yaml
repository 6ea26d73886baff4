# Made by hack/fixture.sh. Do not edit it: it stands for what is in users' clusters.
archives:
  elsewhere/fetched-1.0.0.tgz: H4sIFAAAAAAA/ykAK2FIUjBjSE02THk5NWIzVjBkUzVpWlM5Nk9WVjZNV2xqYW5keVRRbz1IZWxtAOyWz2qDQBDGPe9TzAtoxr8BbyU9FZpDC7lv40RtdNfqGgip717UCKktBBqb0LK/yy6zO/qJ+83shtQ6oWi2SHiprD3PM2NyEBEDz+tGRByPiL5n2L5ru8E8cHzfQNsJcG4ATi/lK3WleGngxe8af9wfgRfpisoqlSKEncMEzymE46Fgu2HFttBCdmutmukZ/L/jWU3V7xSAs/53g5H/XfR87f9rsKV9CHFJpFIRs2ESQkJZJrXj/z2D/xXlRcYVVTP58kprNWUpOOd/bz7u/76Drvb/NfjU/222TUUUwkKKTRo/8oLlpHjEFQ8ZQH83OBzAeqKMeEXWkucETWO2sf4CeYywIaddWfWtZUt7aJrwNDSUmzYDoG9B3QYlHyophn3wDm+1VN2DTdNk32p+pnVJ6seCK1WmIr4/ZpZcRDLvctvpXVYkfFnnYDunWm797zQajeYSPgIAAP//GJKTdQAQAAA=
  parent/charts/committed-1.0.0.tgz: H4sIFAAAAAAA/ykAK2FIUjBjSE02THk5NWIzVjBkUzVpWlM5Nk9WVjZNV2xqYW5keVRRbz1IZWxtAOyWzW6rMBCFWfsp5gUgJvxEYneVu6rULFop+2mYEhpsUzCRopR3r4DQpGmkSA1N1MrfxtbYAwfhM+OFEiLVmuLRdImFdjYoMmtgOOc89P125Jwfj5wHoeUGnuuFk3AcBBZ3PXfiW8CHFnKKqtRYWPzidx1/3C8B83RORZkqGcF6zCQKiuDjULB1v+Y63OHs1moNQ7P3/xqzisqfKABn/e998b/vceP/a7CiTQRJQaRTmbB+EsGSskwZv/959v7XJPIMNZUj9fRCCz1cKTjnf3/iH/k/CMLQ+P8afOr/LlulMo5gquRzmtxjzgRpjFFjxAC6u8F2C84DZYQlOTMUBHVtN7Hu+riLsD6nWZl3jWVFG6jr6DDUl5smA6BrQO0Gre5KJft98AavldLtg23bZic1P9KiIP1twaUuUpn832UWKGMl2txm+i/LlzirBLjjQy23/ncGg8FwCe8BAAD//ylbuHAAEAAA
  parent/charts/locked-1.0.0.tgz: H4sIFAAAAAAA/ykAK2FIUjBjSE02THk5NWIzVjBkUzVpWlM5Nk9WVjZNV2xqYW5keVRRbz1IZWxtAOyWy66bMBCGWfsp5gUgAxgisavSVaVm0UrZu2FKKMamYCJFKe9ecZNSWilSc9M58rexNfbAj/A/Y6n3BaWrzUHUxjuJUjr3BxEx5nwYEXE5Ikah40ehH8brOIgiB/2A88gBfICWv2gbI2oHb37X8uPeCKLKd1Q3uVYJHAOmREkJjIeCHecF30MP2aulWh7A5P+jkC01DyoAV/0fxkv/r5Fb/z+Dgk4JZDWRyVXG5kkCB5JSW8u/eyb/GyorKQw1K/3tB+3NXUvBNf/zNV/4P0IeWP8/gz/6v8+KXKUJbLT6nmefRcVKMiIVRiQMYLwbnM/gfSFJoiFvK0qCrnP72HiDnCJszulXdmNvKegEXZdchuZy02cAjD1o2GD0p0areR/8gp+tNsODXddl/9T8lfY1mf8W3Jg6V9nHKbMWKtXlkNtPP8jqILZtCX5wqeXV/85isVhu4XcAAAD//3glk3sAEAAA
commit: de473a9f7331b492963c2db04bcf3bff8107cc05
git:
  app/Chart.yaml: |
    apiVersion: v2
    name: app
    version: 1.0.0
  app/templates/objects.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .Release.Name }}-{{ .Chart.Name }}
    data:
      {{ .Values.key }}: {{ .Values.greeting }}
      values: {{ toJson .Values | quote }}
    ---
    apiVersion: v1
    kind: Secret
    metadata:
      name: {{ .Release.Name }}-{{ .Chart.Name }}
    stringData:
      random: {{ randAlphaNum 12 | quote }}
  app/values.yaml: |
    key: greeting
    greeting: hello
  crds/Chart.yaml: |
    apiVersion: v2
    name: crds
    version: 1.0.0
  crds/crds/shipped.yaml: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: shippeds.released.example.com
    spec:
      group: released.example.com
      scope: Namespaced
      names: {kind: Shipped, plural: shippeds}
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  crds/templates/crd.yaml: |
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: templateds.released.example.com
    spec:
      group: released.example.com
      scope: Namespaced
      names: {kind: Templated, plural: templateds}
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  crds/templates/objects.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .Release.Name }}-{{ .Chart.Name }}
    data:
      {{ .Values.key }}: {{ .Values.greeting }}
      values: {{ toJson .Values | quote }}
    ---
    apiVersion: v1
    kind: Secret
    metadata:
      name: {{ .Release.Name }}-{{ .Chart.Name }}
    stringData:
      random: {{ randAlphaNum 12 | quote }}
  crds/values.yaml: |
    key: greeting
    greeting: hello
  parent/.helmignore: |
    *.md
  parent/Chart.yaml: |
    apiVersion: v2
    name: parent
    version: 1.0.0
    dependencies:
      - {name: unpacked, version: 1.0.0}
      - {name: committed, version: 1.0.0}
      - {name: app, version: 1.0.0, repository: "file://../app"}
      - {name: locked, version: 1.0.0, repository: "@packages"}
      - {name: fetched, version: 1.0.0, repository: "@packages", alias: renamed}
  parent/charts/unpacked/Chart.yaml: |
    apiVersion: v2
    name: unpacked
    version: 1.0.0
  parent/charts/unpacked/templates/objects.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .Release.Name }}-{{ .Chart.Name }}
    data:
      {{ .Values.key }}: {{ .Values.greeting }}
      values: {{ toJson .Values | quote }}
    ---
    apiVersion: v1
    kind: Secret
    metadata:
      name: {{ .Release.Name }}-{{ .Chart.Name }}
    stringData:
      random: {{ randAlphaNum 12 | quote }}
  parent/charts/unpacked/values.yaml: |
    key: greeting
    greeting: hello
  parent/ignored.md: |
    This is in no digest.
  parent/templates/objects.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .Release.Name }}-{{ .Chart.Name }}
    data:
      {{ .Values.key }}: {{ .Values.greeting }}
      values: {{ toJson .Values | quote }}
    ---
    apiVersion: v1
    kind: Secret
    metadata:
      name: {{ .Release.Name }}-{{ .Chart.Name }}
    stringData:
      random: {{ randAlphaNum 12 | quote }}
  parent/values.yaml: |
    key: greeting
    greeting: hello
index: |
  apiVersion: v1
  entries:
    committed:
    - apiVersion: v2
      created: "2026-12-26T08:37:01.375757434Z"
      digest: 9f4eb227a352b73b88ab4f63f0d76464a304e7706c4c8ea562c8a304bcb10953
      name: committed
      urls:
      - committed-1.0.0.tgz
      version: 1.0.0
    fetched:
    - apiVersion: v2
      created: "2026-12-26T08:37:01.375899589Z"
      digest: bec8e5e0881e9f7cc89d0b418c721446b570001663a7d9d76e3388e2be7c37e6
      name: fetched
      urls:
      - fetched-1.0.0.tgz
      version: 1.0.0
    locked:
    - apiVersion: v2
      created: "2026-12-26T08:37:01.376020334Z"
      digest: cdf4dd3ae9943643a28c16771524362bb54ce0f33d85b067dfb96725ccea2ec7
      name: locked
      urls:
      - locked-1.0.0.tgz
      version: 1.0.0
  generated: "2026-12-26T08:37:01.37543875Z"
objects:
- apiVersion: v1
  kind: Namespace
  metadata:
    creationTimestamp: "2026-12-26T08:37:02Z"
    labels:
      kubernetes.io/metadata.name: released
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            .: {}
            f:kubernetes.io/metadata.name: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:02Z"
    name: released
    uid: 9fa0bf72-5527-49f6-9010-5ecd12475fea
  spec:
    finalizers:
    - kubernetes
  status:
    phase: Active
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations:
      helm.fluxcd.io/crd-owner: released/crds
      helm.fluxcd.io/from-crds-folder: "true"
    creationTimestamp: "2026-12-26T08:37:12Z"
    generation: 1
    managedFields:
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/crd-owner: {}
            f:helm.fluxcd.io/from-crds-folder: {}
        f:spec:
          f:conversion:
            .: {}
            f:strategy: {}
          f:group: {}
          f:names:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:scope: {}
          f:versions: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:12Z"
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:acceptedNames:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:conditions:
            k:{"type":"Established"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"NamesAccepted"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: kube-apiserver
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:13Z"
    name: shippeds.released.example.com
    uid: 1640ace7-dbf2-4e06-bbd6-2e6e67291c57
  spec:
    conversion:
      strategy: None
    group: released.example.com
    names:
      kind: Shipped
      listKind: ShippedList
      plural: shippeds
      singular: shipped
    scope: Namespaced
    versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
  status:
    acceptedNames:
      kind: Shipped
      listKind: ShippedList
      plural: shippeds
      singular: shipped
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:12Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-26T08:37:12Z"
      message: the initial names have been accepted
      reason: InitialNamesAccepted
      status: "True"
      type: Established
    storedVersions:
    - v1
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/crds
      helm.fluxcd.io/crd-owner: released/crds
      meta.helm.sh/release-name: crds
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:13Z"
    generation: 1
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:helm.fluxcd.io/crd-owner: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:spec:
          f:conversion:
            .: {}
            f:strategy: {}
          f:group: {}
          f:names:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:scope: {}
          f:versions: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:13Z"
    - apiVersion: apiextensions.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:acceptedNames:
            f:kind: {}
            f:listKind: {}
            f:plural: {}
            f:singular: {}
          f:conditions:
            k:{"type":"Established"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
            k:{"type":"NamesAccepted"}:
              .: {}
              f:lastTransitionTime: {}
              f:message: {}
              f:reason: {}
              f:status: {}
              f:type: {}
      manager: kube-apiserver
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:13Z"
    name: templateds.released.example.com
    uid: 3e393758-37a6-40d7-b894-b4d85e93e7d9
  spec:
    conversion:
      strategy: None
    group: released.example.com
    names:
      kind: Templated
      listKind: TemplatedList
      plural: templateds
      singular: templated
    scope: Namespaced
    versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
      served: true
      storage: true
  status:
    acceptedNames:
      kind: Templated
      listKind: TemplatedList
      plural: templateds
      singular: templated
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:13Z"
      message: no conflicts found
      reason: NoConflicts
      status: "True"
      type: NamesAccepted
    - lastTransitionTime: "2026-12-26T08:37:13Z"
      message: the initial names have been accepted
      reason: InitialNamesAccepted
      status: "True"
      type: Established
    storedVersions:
    - v1
- apiVersion: helm.fluxcd.io/v1
  kind: HelmRelease
  metadata:
    creationTimestamp: "2026-12-26T08:37:15Z"
    finalizers:
    - helm.fluxcd.io/release
    generation: 1
    managedFields:
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.fluxcd.io/release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions: {}
          f:lastAttemptedRevision: {}
          f:observedGeneration: {}
          f:phase: {}
          f:releaseName: {}
          f:releaseNamespace: {}
          f:releaseStatus: {}
          f:revision: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:15Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:git: {}
            f:path: {}
          f:releaseName: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: adopted
    namespace: released
    uid: 56848829-b886-4230-b3de-da0e0cbf2085
  spec:
    chart:
      git: http://127.0.0.1:46813/fixture
      path: app
    releaseName: adopted
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:15Z"
      lastUpdateTime: "2026-12-26T08:37:15Z"
      message: the chart was fetched from http://127.0.0.1:46813/fixture at its default
        branch
      reason: ChartFetched
      status: "True"
      type: ChartFetched
    - lastTransitionTime: "2026-12-26T08:37:15Z"
      lastUpdateTime: "2026-12-26T08:37:15Z"
      message: the chart was deployed
      reason: Deployed
      status: "True"
      type: Deployed
    - lastTransitionTime: "2026-12-26T08:37:15Z"
      lastUpdateTime: "2026-12-26T08:37:15Z"
      message: release released/adopted is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-26T08:37:15Z"
      lastUpdateTime: "2026-12-26T08:37:15Z"
      message: release released/adopted is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Released
    lastAttemptedRevision: de473a9f7331b492963c2db04bcf3bff8107cc05
    observedGeneration: 1
    phase: Succeeded
    releaseName: adopted
    releaseNamespace: released
    releaseStatus: deployed
    revision: de473a9f7331b492963c2db04bcf3bff8107cc05
- apiVersion: helm.fluxcd.io/v1
  kind: HelmRelease
  metadata:
    creationTimestamp: "2026-12-26T08:37:11Z"
    finalizers:
    - helm.fluxcd.io/release
    generation: 2
    managedFields:
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.fluxcd.io/release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:11Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:git: {}
            f:path: {}
          f:releaseName: {}
          f:valuesFrom: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:11Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions: {}
          f:lastAttemptedRevision: {}
          f:observedGeneration: {}
          f:phase: {}
          f:plan:
            .: {}
            f:id: {}
            f:summary: {}
          f:releaseName: {}
          f:releaseNamespace: {}
          f:releaseStatus: {}
          f:revision: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:12Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:approval: {}
          f:values:
            .: {}
            f:greeting: {}
      manager: kubectl-patch
      operation: Update
      time: "2026-12-26T08:37:12Z"
    name: awaiting
    namespace: released
    uid: d8a55936-0e2a-4ccc-9468-0643cdd92420
  spec:
    approval: Manual
    chart:
      git: http://127.0.0.1:46813/fixture
      path: app
    releaseName: awaiting
    values:
      greeting: approved
    valuesFrom:
    - secretKeyRef:
        name: values
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:11Z"
      lastUpdateTime: "2026-12-26T08:37:11Z"
      message: the chart was fetched from http://127.0.0.1:46813/fixture at its default
        branch
      reason: ChartFetched
      status: "True"
      type: ChartFetched
    - lastTransitionTime: "2026-12-26T08:37:11Z"
      lastUpdateTime: "2026-12-26T08:37:11Z"
      message: the chart was deployed
      reason: Deployed
      status: "True"
      type: Deployed
    - lastTransitionTime: "2026-12-26T08:37:12Z"
      lastUpdateTime: "2026-12-26T08:37:12Z"
      message: 'plan 2968dd527e124c01 (2 to change) waits for approval: set the annotation
        helm.fluxcd.io/approve to its id'
      reason: AwaitingApproval
      status: Unknown
      type: Ready
    - lastTransitionTime: "2026-12-26T08:37:12Z"
      lastUpdateTime: "2026-12-26T08:37:12Z"
      message: 'plan 2968dd527e124c01 (2 to change) waits for approval: set the annotation
        helm.fluxcd.io/approve to its id'
      reason: AwaitingApproval
      status: "True"
      type: Reconciling
    - lastTransitionTime: "2026-12-26T08:37:11Z"
      lastUpdateTime: "2026-12-26T08:37:11Z"
      message: release released/awaiting is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Released
    lastAttemptedRevision: de473a9f7331b492963c2db04bcf3bff8107cc05
    observedGeneration: 2
    phase: ChartFetched
    plan:
      id: 2968dd527e124c01
      summary: 2 to change
    releaseName: awaiting
    releaseNamespace: released
    releaseStatus: deployed
    revision: de473a9f7331b492963c2db04bcf3bff8107cc05
- apiVersion: helm.fluxcd.io/v1
  kind: HelmRelease
  metadata:
    creationTimestamp: "2026-12-26T08:37:12Z"
    finalizers:
    - helm.fluxcd.io/release
    generation: 1
    managedFields:
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.fluxcd.io/release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:12Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:git: {}
            f:path: {}
          f:crds: {}
          f:releaseName: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:12Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:boundResources: {}
          f:conditions: {}
          f:lastAttemptedRevision: {}
          f:observedGeneration: {}
          f:phase: {}
          f:releaseName: {}
          f:releaseNamespace: {}
          f:releaseStatus: {}
          f:revision: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:13Z"
    name: crds
    namespace: released
    uid: e5410e64-2b26-4223-9c1e-615747144f49
  spec:
    chart:
      git: http://127.0.0.1:46813/fixture
      path: crds
    crds: CreateReplace
    releaseName: crds
  status:
    boundResources:
    - shippeds.released.example.com
    - templateds.released.example.com
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:13Z"
      lastUpdateTime: "2026-12-26T08:37:13Z"
      message: the chart was fetched from http://127.0.0.1:46813/fixture at its default
        branch
      reason: ChartFetched
      status: "True"
      type: ChartFetched
    - lastTransitionTime: "2026-12-26T08:37:13Z"
      lastUpdateTime: "2026-12-26T08:37:13Z"
      message: the chart was deployed
      reason: Deployed
      status: "True"
      type: Deployed
    - lastTransitionTime: "2026-12-26T08:37:13Z"
      lastUpdateTime: "2026-12-26T08:37:13Z"
      message: release released/crds is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-26T08:37:13Z"
      lastUpdateTime: "2026-12-26T08:37:13Z"
      message: release released/crds is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Released
    lastAttemptedRevision: de473a9f7331b492963c2db04bcf3bff8107cc05
    observedGeneration: 1
    phase: Succeeded
    releaseName: crds
    releaseNamespace: released
    releaseStatus: deployed
    revision: de473a9f7331b492963c2db04bcf3bff8107cc05
- apiVersion: helm.fluxcd.io/v1
  kind: HelmRelease
  metadata:
    creationTimestamp: "2026-12-26T08:37:05Z"
    finalizers:
    - helm.fluxcd.io/release
    generation: 2
    managedFields:
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.fluxcd.io/release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:05Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:git: {}
            f:path: {}
          f:releaseName: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:05Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions: {}
          f:lastAttemptedRevision: {}
          f:observedGeneration: {}
          f:phase: {}
          f:releaseName: {}
          f:releaseNamespace: {}
          f:releaseStatus: {}
          f:revision: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:06Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:values:
            .: {}
            f:greeting: {}
      manager: kubectl-patch
      operation: Update
      time: "2026-12-26T08:37:06Z"
    name: deployed
    namespace: released
    uid: cb43ce10-8ace-4d90-b3d9-ccd97930d269
  spec:
    chart:
      git: http://127.0.0.1:46813/fixture
      path: app
    releaseName: deployed
    values:
      greeting: upgraded
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:06Z"
      lastUpdateTime: "2026-12-26T08:37:06Z"
      message: the chart was fetched from http://127.0.0.1:46813/fixture at its default
        branch
      reason: ChartFetched
      status: "True"
      type: ChartFetched
    - lastTransitionTime: "2026-12-26T08:37:06Z"
      lastUpdateTime: "2026-12-26T08:37:06Z"
      message: the chart was deployed
      reason: Deployed
      status: "True"
      type: Deployed
    - lastTransitionTime: "2026-12-26T08:37:06Z"
      lastUpdateTime: "2026-12-26T08:37:06Z"
      message: release released/deployed is deployed at revision 2
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-26T08:37:06Z"
      lastUpdateTime: "2026-12-26T08:37:06Z"
      message: release released/deployed is deployed at revision 2
      reason: Succeeded
      status: "True"
      type: Released
    lastAttemptedRevision: de473a9f7331b492963c2db04bcf3bff8107cc05
    observedGeneration: 2
    phase: Succeeded
    releaseName: deployed
    releaseNamespace: released
    releaseStatus: deployed
    revision: de473a9f7331b492963c2db04bcf3bff8107cc05
- apiVersion: helm.fluxcd.io/v1
  kind: HelmRelease
  metadata:
    creationTimestamp: "2026-12-26T08:37:07Z"
    finalizers:
    - helm.fluxcd.io/release
    generation: 2
    managedFields:
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.fluxcd.io/release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:07Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:git: {}
            f:path: {}
          f:maxHistory: {}
          f:releaseName: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:07Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:values:
            .: {}
            f:key: {}
      manager: kubectl-patch
      operation: Update
      time: "2026-12-26T08:37:07Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions: {}
          f:lastAttemptedRevision: {}
          f:observedGeneration: {}
          f:phase: {}
          f:releaseName: {}
          f:releaseNamespace: {}
          f:releaseStatus: {}
          f:revision: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:09Z"
    name: failed
    namespace: released
    uid: e0307db0-6360-4493-bc63-cb8ad2c45a67
  spec:
    chart:
      git: http://127.0.0.1:46813/fixture
      path: app
    maxHistory: 3
    releaseName: failed
    values:
      key: not a key
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:07Z"
      lastUpdateTime: "2026-12-26T08:37:07Z"
      message: the chart was fetched from http://127.0.0.1:46813/fixture at its default
        branch
      reason: ChartFetched
      status: "True"
      type: ChartFetched
    - lastTransitionTime: "2026-12-26T08:37:09Z"
      lastUpdateTime: "2026-12-26T08:37:09Z"
      message: 'updating ConfigMap released/failed-app: ConfigMap "failed-app" is
        invalid: data[***]: Invalid value: "***": a valid config key must consist
        of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
      reason: DeployFailed
      status: "False"
      type: Deployed
    - lastTransitionTime: "2026-12-26T08:37:09Z"
      lastUpdateTime: "2026-12-26T08:37:09Z"
      message: 'updating ConfigMap released/failed-app: ConfigMap "failed-app" is
        invalid: data[***]: Invalid value: "***": a valid config key must consist
        of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')
        (no retries are left: change the chart or the spec, or set the annotation
        reconcile.fluxcd.io/requestedAt)'
      reason: DeployFailed
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-26T08:37:08Z"
      lastUpdateTime: "2026-12-26T08:37:08Z"
      message: 'updating ConfigMap released/failed-app: ConfigMap "failed-app" is
        invalid: data[***]: Invalid value: "***": a valid config key must consist
        of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
      reason: DeployFailed
      status: "False"
      type: Released
    - lastTransitionTime: "2026-12-26T08:37:09Z"
      lastUpdateTime: "2026-12-26T08:37:09Z"
      message: 'updating ConfigMap released/failed-app: ConfigMap "failed-app" is
        invalid: data[***]: Invalid value: "***": a valid config key must consist
        of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')
        (no retries are left: change the chart or the spec, or set the annotation
        reconcile.fluxcd.io/requestedAt)'
      reason: DeployFailed
      status: "True"
      type: Stalled
    lastAttemptedRevision: de473a9f7331b492963c2db04bcf3bff8107cc05
    observedGeneration: 2
    phase: DeployFailed
    releaseName: failed
    releaseNamespace: released
    releaseStatus: failed
    revision: de473a9f7331b492963c2db04bcf3bff8107cc05
- apiVersion: helm.fluxcd.io/v1
  kind: HelmRelease
  metadata:
    creationTimestamp: "2026-12-26T08:37:14Z"
    finalizers:
    - helm.fluxcd.io/release
    generation: 1
    managedFields:
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:name: {}
            f:repository: {}
            f:version: {}
          f:releaseName: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:14Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.fluxcd.io/release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions: {}
          f:lastAttemptedRevision: {}
          f:observedGeneration: {}
          f:phase: {}
          f:releaseName: {}
          f:releaseNamespace: {}
          f:releaseStatus: {}
          f:revision: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:15Z"
    name: packaged
    namespace: released
    uid: 1854b4c1-dc0f-4880-b29f-5e3636352abc
  spec:
    chart:
      name: fetched
      repository: http://127.0.0.1:46813/packages
      version: 1.0.0
    releaseName: packaged
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:15Z"
      lastUpdateTime: "2026-12-26T08:37:15Z"
      message: the chart was fetched from http://127.0.0.1:46813/packages at 1.0.0
      reason: ChartFetched
      status: "True"
      type: ChartFetched
    - lastTransitionTime: "2026-12-26T08:37:15Z"
      lastUpdateTime: "2026-12-26T08:37:15Z"
      message: the chart was deployed
      reason: Deployed
      status: "True"
      type: Deployed
    - lastTransitionTime: "2026-12-26T08:37:15Z"
      lastUpdateTime: "2026-12-26T08:37:15Z"
      message: release released/packaged is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-26T08:37:15Z"
      lastUpdateTime: "2026-12-26T08:37:15Z"
      message: release released/packaged is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Released
    lastAttemptedRevision: 1.0.0
    observedGeneration: 1
    phase: Succeeded
    releaseName: packaged
    releaseNamespace: released
    releaseStatus: deployed
    revision: 1.0.0
- apiVersion: helm.fluxcd.io/v1
  kind: HelmRelease
  metadata:
    creationTimestamp: "2026-12-26T08:37:16Z"
    finalizers:
    - helm.fluxcd.io/release
    generation: 1
    managedFields:
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:git: {}
            f:path: {}
          f:postRenderers: {}
          f:releaseName: {}
          f:test:
            .: {}
            f:enable: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:16Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.fluxcd.io/release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:17Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions: {}
          f:lastAttemptedRevision: {}
          f:observedGeneration: {}
          f:phase: {}
          f:releaseName: {}
          f:releaseNamespace: {}
          f:releaseStatus: {}
          f:revision: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:17Z"
    name: post-rendered
    namespace: released
    uid: 5d5907d5-78ae-4378-9d29-ae6e2cae0e47
  spec:
    chart:
      git: http://127.0.0.1:46813/fixture
      path: app
    postRenderers:
    - kustomize:
        patches:
        - patch: '[{"op": "add", "path": "/data/patched", "value": "indeed"}]'
          target:
            kind: ConfigMap
    releaseName: post-rendered
    test:
      enable: true
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:17Z"
      lastUpdateTime: "2026-12-26T08:37:17Z"
      message: the chart was fetched from http://127.0.0.1:46813/fixture at its default
        branch
      reason: ChartFetched
      status: "True"
      type: ChartFetched
    - lastTransitionTime: "2026-12-26T08:37:17Z"
      lastUpdateTime: "2026-12-26T08:37:17Z"
      message: the chart was deployed
      reason: Deployed
      status: "True"
      type: Deployed
    - lastTransitionTime: "2026-12-26T08:37:17Z"
      lastUpdateTime: "2026-12-26T08:37:17Z"
      message: release released/post-rendered is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-26T08:37:17Z"
      lastUpdateTime: "2026-12-26T08:37:17Z"
      message: release released/post-rendered is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Released
    - lastTransitionTime: "2026-12-26T08:37:17Z"
      lastUpdateTime: "2026-12-26T08:37:17Z"
      message: the chart's tests passed
      reason: Tested
      status: "True"
      type: Tested
    lastAttemptedRevision: de473a9f7331b492963c2db04bcf3bff8107cc05
    observedGeneration: 1
    phase: Succeeded
    releaseName: post-rendered
    releaseNamespace: released
    releaseStatus: deployed
    revision: de473a9f7331b492963c2db04bcf3bff8107cc05
- apiVersion: helm.fluxcd.io/v1
  kind: HelmRelease
  metadata:
    creationTimestamp: "2026-12-26T08:37:10Z"
    finalizers:
    - helm.fluxcd.io/release
    generation: 2
    managedFields:
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.fluxcd.io/release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:10Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:git: {}
            f:path: {}
          f:releaseName: {}
          f:rollback:
            .: {}
            f:enable: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:10Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:values:
            .: {}
            f:key: {}
      manager: kubectl-patch
      operation: Update
      time: "2026-12-26T08:37:10Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions: {}
          f:lastAttemptedRevision: {}
          f:observedGeneration: {}
          f:phase: {}
          f:releaseName: {}
          f:releaseNamespace: {}
          f:releaseStatus: {}
          f:revision: {}
          f:rollbackCount: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:11Z"
    name: rolled-back
    namespace: released
    uid: ea450672-30c3-4822-8b52-3505bed08f9c
  spec:
    chart:
      git: http://127.0.0.1:46813/fixture
      path: app
    releaseName: rolled-back
    rollback:
      enable: true
    values:
      key: not a key
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:10Z"
      lastUpdateTime: "2026-12-26T08:37:10Z"
      message: the chart was fetched from http://127.0.0.1:46813/fixture at its default
        branch
      reason: ChartFetched
      status: "True"
      type: ChartFetched
    - lastTransitionTime: "2026-12-26T08:37:10Z"
      lastUpdateTime: "2026-12-26T08:37:10Z"
      message: 'updating ConfigMap released/rolled-back-app: ConfigMap "rolled-back-app"
        is invalid: data[***]: Invalid value: "***": a valid config key must consist
        of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
      reason: DeployFailed
      status: "False"
      type: Deployed
    - lastTransitionTime: "2026-12-26T08:37:11Z"
      lastUpdateTime: "2026-12-26T08:37:11Z"
      message: 'updating ConfigMap released/rolled-back-app: ConfigMap "rolled-back-app"
        is invalid: data[***]: Invalid value: "***": a valid config key must consist
        of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')
        (rolled back; spec.rollback.retry is off: change the chart or the spec, or
        set the annotation reconcile.fluxcd.io/requestedAt)'
      reason: RolledBack
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-26T08:37:10Z"
      lastUpdateTime: "2026-12-26T08:37:10Z"
      message: 'updating ConfigMap released/rolled-back-app: ConfigMap "rolled-back-app"
        is invalid: data[***]: Invalid value: "***": a valid config key must consist
        of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
      reason: DeployFailed
      status: "False"
      type: Released
    - lastTransitionTime: "2026-12-26T08:37:11Z"
      lastUpdateTime: "2026-12-26T08:37:11Z"
      message: the last good revision was restored
      reason: RolledBack
      status: "True"
      type: RolledBack
    - lastTransitionTime: "2026-12-26T08:37:11Z"
      lastUpdateTime: "2026-12-26T08:37:11Z"
      message: 'updating ConfigMap released/rolled-back-app: ConfigMap "rolled-back-app"
        is invalid: data[***]: Invalid value: "***": a valid config key must consist
        of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')
        (rolled back; spec.rollback.retry is off: change the chart or the spec, or
        set the annotation reconcile.fluxcd.io/requestedAt)'
      reason: RolledBack
      status: "True"
      type: Stalled
    lastAttemptedRevision: de473a9f7331b492963c2db04bcf3bff8107cc05
    observedGeneration: 2
    phase: RolledBack
    releaseName: rolled-back
    releaseNamespace: released
    releaseStatus: deployed
    revision: de473a9f7331b492963c2db04bcf3bff8107cc05
    rollbackCount: 1
- apiVersion: helm.fluxcd.io/v1
  kind: HelmRelease
  metadata:
    creationTimestamp: "2026-12-26T08:37:14Z"
    finalizers:
    - helm.fluxcd.io/release
    generation: 1
    managedFields:
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.fluxcd.io/release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions: {}
          f:lastAttemptedRevision: {}
          f:observedGeneration: {}
          f:phase: {}
          f:releaseName: {}
          f:releaseNamespace: {}
          f:releaseStatus: {}
          f:revision: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:14Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:git: {}
            f:path: {}
          f:releaseName: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts
    namespace: released
    uid: b8c5d627-aacf-446a-9e5c-0095eb0ecb16
  spec:
    chart:
      git: http://127.0.0.1:46813/fixture
      path: parent
    releaseName: subcharts
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:14Z"
      lastUpdateTime: "2026-12-26T08:37:14Z"
      message: the chart was fetched from http://127.0.0.1:46813/fixture at its default
        branch
      reason: ChartFetched
      status: "True"
      type: ChartFetched
    - lastTransitionTime: "2026-12-26T08:37:14Z"
      lastUpdateTime: "2026-12-26T08:37:14Z"
      message: the chart was deployed
      reason: Deployed
      status: "True"
      type: Deployed
    - lastTransitionTime: "2026-12-26T08:37:14Z"
      lastUpdateTime: "2026-12-26T08:37:14Z"
      message: release released/subcharts is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-26T08:37:14Z"
      lastUpdateTime: "2026-12-26T08:37:14Z"
      message: release released/subcharts is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Released
    lastAttemptedRevision: de473a9f7331b492963c2db04bcf3bff8107cc05
    observedGeneration: 1
    phase: Succeeded
    releaseName: subcharts
    releaseNamespace: released
    releaseStatus: deployed
    revision: de473a9f7331b492963c2db04bcf3bff8107cc05
- apiVersion: helm.fluxcd.io/v1
  kind: HelmRelease
  metadata:
    creationTimestamp: "2026-12-26T08:37:16Z"
    finalizers:
    - helm.fluxcd.io/release
    generation: 1
    managedFields:
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:finalizers:
            .: {}
            v:"helm.fluxcd.io/release": {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:16Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:status:
          f:conditions: {}
          f:lastAttemptedRevision: {}
          f:observedGeneration: {}
          f:phase: {}
          f:releaseName: {}
          f:releaseNamespace: {}
          f:releaseStatus: {}
          f:revision: {}
      manager: helm-operator
      operation: Update
      subresource: status
      time: "2026-12-26T08:37:16Z"
    - apiVersion: helm.fluxcd.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:chart:
            .: {}
            f:git: {}
            f:path: {}
          f:releaseName: {}
          f:resetValues: {}
          f:values:
            .: {}
            f:hosts: {}
            f:tolerations: {}
          f:valuesFrom: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:16Z"
    name: values
    namespace: released
    uid: 70e6e154-bb65-46d8-a489-f442f0e83a0a
  spec:
    chart:
      git: http://127.0.0.1:46813/fixture
      path: app
    releaseName: values
    resetValues: false
    values:
      hosts:
      - name: inline
      tolerations:
      - key: dedicated
    valuesFrom:
    - configMapKeyRef:
        name: values
    - secretKeyRef:
        name: values
    - secretKeyRef:
        key: token
        name: values
      targetPath: users[0].token
    - secretKeyRef:
        key: token
        name: values
      targetPath: hosts[0].name
  status:
    conditions:
    - lastTransitionTime: "2026-12-26T08:37:16Z"
      lastUpdateTime: "2026-12-26T08:37:16Z"
      message: the chart was fetched from http://127.0.0.1:46813/fixture at its default
        branch
      reason: ChartFetched
      status: "True"
      type: ChartFetched
    - lastTransitionTime: "2026-12-26T08:37:16Z"
      lastUpdateTime: "2026-12-26T08:37:16Z"
      message: the chart was deployed
      reason: Deployed
      status: "True"
      type: Deployed
    - lastTransitionTime: "2026-12-26T08:37:16Z"
      lastUpdateTime: "2026-12-26T08:37:16Z"
      message: release released/values is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-26T08:37:16Z"
      lastUpdateTime: "2026-12-26T08:37:16Z"
      message: release released/values is deployed at revision 1
      reason: Succeeded
      status: "True"
      type: Released
    lastAttemptedRevision: de473a9f7331b492963c2db04bcf3bff8107cc05
    observedGeneration: 1
    phase: Succeeded
    releaseName: values
    releaseNamespace: released
    releaseStatus: deployed
    revision: de473a9f7331b492963c2db04bcf3bff8107cc05
- apiVersion: v1
  data:
    random: SjFnZWNZeXhIYXN0
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/adopted
      meta.helm.sh/release-name: adopted
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:04Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm
      operation: Update
      time: "2026-12-26T08:37:04Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.fluxcd.io/antecedent: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: adopted-app
    namespace: released
    uid: 731789f9-db25-49a5-adcd-60e4c184507b
  type: Opaque
- apiVersion: v1
  data:
    random: eUFYbGduRjQzc2hG
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/awaiting
      meta.helm.sh/release-name: awaiting
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:11Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:11Z"
    name: awaiting-app
    namespace: released
    uid: 14dd33d9-c27b-4d0e-a545-bda9862c352c
  type: Opaque
- apiVersion: v1
  data:
    random: b2pGMUtvMHNIOVF4
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/crds
      meta.helm.sh/release-name: crds
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:13Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:13Z"
    name: crds-crds
    namespace: released
    uid: 35d8e2ae-ed8a-4c83-b195-55de2e2ca418
  type: Opaque
- apiVersion: v1
  data:
    random: eDM1WmMycFJNSUs0
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/deployed
      meta.helm.sh/release-name: deployed
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:06Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:06Z"
    name: deployed-app
    namespace: released
    uid: 939f360b-acc4-41a9-ab67-fcc6acb309c5
  type: Opaque
- apiVersion: v1
  data:
    random: RDY5dzc5QWxta1dk
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/failed
      meta.helm.sh/release-name: failed
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:07Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:09Z"
    name: failed-app
    namespace: released
    uid: 7238e17f-7170-4310-82f4-d5df43be498a
  type: Opaque
- apiVersion: v1
  data:
    random: TmRRSVNUZHVzNXla
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/packaged
      meta.helm.sh/release-name: packaged
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:15Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: packaged-fetched
    namespace: released
    uid: ebf0e649-25ac-4df1-a119-200fb8f487b2
  type: Opaque
- apiVersion: v1
  data:
    random: U2p3VzdzdHBacEhn
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/post-rendered
      meta.helm.sh/release-name: post-rendered
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:17Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:17Z"
    name: post-rendered-app
    namespace: released
    uid: b8734abe-f4a8-4669-9730-5b4d62af65f5
  type: Opaque
- apiVersion: v1
  data:
    random: aGhVaXNwZjBESGVX
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/rolled-back
      meta.helm.sh/release-name: rolled-back
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:10Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:10Z"
    name: rolled-back-app
    namespace: released
    uid: 316f8f45-78e1-49a3-b30e-0154febb4a38
  type: Opaque
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFDLzZ4VVhXK2pSaFQ5SytqMkZXY0J4MGtZYVIvVzN0b21UclphT3dGRHFhcGhHREJoUGhBenVHWWovL2RxY096a29XcFZ0UytqbVh2UC9UaVhjM2tGZ1RrRkJEaVhqYVk1MkZDSlFnSjZoYUpxbGY0OXB3MlRQYzBCZ2VkNE55UFhHM2szVDg0ZEd0OGk1L3JLdmZidnJwMDdmNXlBRFF6L3k0Q2NNcW9INlBCUXBLMGFYVWtCQ0FLaE5HYk1JcEkzQmdRMktJMTFwd0RCcGNUUkJyTERyVGJ0Y3FweGpqVTI5ek9ucGdFYjlyUlZwNXp1bFhQbGdBMjRxY0tMY2UrWk5FeVNHcERvR0xOQlU5NHdyS2tDOU9zbDE4WDRTV1l2bEdoMTFXUE9UTnREVFlpMzB5YmtZVTg4dHM5ZVpKbS8vTHpDSHV1U3I3TDg3dmxkd3BsNGl1Wi96TGpMOHNXOGpyZnIzUytsTElQRlpKZEZ6emZCVXQ4R3M4a21pUTRzM241akQvVmdMNHV0bytsWWxRLzFOeGx2NzUwUDlsV3ltRHZ4azF3RnMra3Q3YjkwSVorclBBcC9QSERONkdicUYwK3lIR0pac3N1V0lTUDlSQkFlc256QnVxU2Yrc1YzV1FiTE45K1BFelpmK0N2aStWMHdtMFJ4ZEhDVDdXTlp6S2FIUFBLZFpEUEU2SWVOcy9vN3ZzOWUrRUo0NlB5ZlhNbDQzZU5vSXRidm5QczRtdFNaNTV6eUxlOTNHVjlQcytWVXhzOFROOXQ4T1R4VzA3dGdPWGV6OFpvRlM5ZWZsWjgvdy9FM0cvYVlkZWJ6dmtMWlVxb3JVUUtDSFdWTWdnMDE3UUc5TzQ0MktMS2pISi9sVVZUTXhKckgwUWFPUlZWUXBRSEJhRFJLeFUvV1JuWXRvY2pDVGZQcHIxV1RpbmNGSW12dnBxS3VSSTZzRFNVdDFhazRTeG1sd3JLTS9wRDF0cDRqM0RTcFVMcXRSUG4xakdpeHlDVkhWZ3IzYmtsSjNCK1dXT2tVVXZHZk81cEpVVlRsSTI3K3VhbUw3enc1WkEwVE5hYlR2RTJIcjJtYVhtWnI3c2djSjJDYWdtMk9tdllYejBmbzBWRDZ1TkN1UFd5bmFqQXhLOXBTUnJFeXY0VS9Bd0FBLy85S0tYWEgxZ1FBQUE9PQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T08:37:04Z"
    labels:
      helm.fluxcd.io/action: adopt
      helm.fluxcd.io/digest: 7e29ca2a4d6e29de3bc15ae1260460977754ddfe
      helm.fluxcd.io/owner-name: adopted
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "1"
      helm.fluxcd.io/series: 87f44e7955435ea7dbd61ea137f7adf4f1aab3d1
      modifiedAt: "1798274224"
      name: adopted
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: Helm
      operation: Update
      time: "2026-12-26T08:37:04Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:labels:
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: sh.helm.release.v1.adopted.v1
    namespace: released
    uid: c6409b84-e8ff-4d42-b4c6-301171bcb4b9
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VVhZK2JPQlQ5SytqdUsweUJsRXhqcVErVGRKUFFaTHFhWkFZU2xsVmxzUGtZakkyd3lReU44dDlYSmsybWZWbFYycjVjck9QcjYzT1B6K1VJSE5jVUVPQVhYS3FTNTJCQ3lUTUI2QWhaMlVyMWxkQ0dpWjRTUU9EYTd0aHlYTXNkUDlvZjBPZ1dPYzdOMkJ0TmJNZDJuQWhNWUZpcXI0VCsrZ0ZDR1ZWRGJUQ0JVSm0yWmFOS3dRR0J6NlhDakJtcHFCdWRCQ1pJaFZVbkFjR1YwOG1FdE1DdDBuUnJxakRCQ3V2MXBhbW1BUk1PdEpYbm1zNk5mV09EQ2JncGd5dDRjSFVaSnRJS0VPOFlNMEhSdW1GWVVRbm83NnRBVi9DZFNKNXBxdVJOajJ1bWFROTN3bjQzYllJNjZGT1hIWkpua1pQblAxZllaVjMwU2VRUDdxU0xhc1lmdy9uTHJIWVlXY3lyL1c1VC9KV0wzRjk0UlJJK2pmMmx1dlZuM2pZS1g5bCs5NFd0cXdIUHM1MnQ2RWptNitxTDJPOCsyK3ZxaXEraXhkemVQNHFWUDV2ZTB2NnVDK3E1SkdId2JWMHJScmZUU2ZZbzh1RXNpNHBrR2JDMDkzaGFCNHdzV0JmMTAwbjJJSEovK1gzdjJ6bVhMQ2FyMUoxMC9zd0w5K0dyRSszdTgydzJmU1hoeEk1MHpRZWgxbHQ3OVYvOVBybkJjMW9IOXUvc05SMXRlaHg2ZlBQV2M3OFB2U3B4N2ZHZzNmSnprZFNiYWJLY2l2MlQ1eVRidTlmN2N2ckJYODZkWkxSaC90S1p6UEtQSCtIMGp3a0h6RG9xQVIwaGJ5bFYydmNJQ3NxWUFCTXEyZ042MnppWklOT0MxdmhpajZ4azJocmFLOXAvZ21kbHJrMUhFaDBiTE9XTGFBa2c0RUpaMkdvcFpwYmcyc0NOMEZiMTNvL2MwOG1FR3ZNeW8xSUJBc3V5WXY2SHNSVmRtMUprNEtaNXB5NG0vTWx2TVgvekxqSU9Uc3lya2hOa2JHbmFVaFh6eXhDZ21CdUduZ0prWENiYndrMFRjNm5ha3VlZnNEcW50SmdUVVNNamh2NXV4M0krZnorU3hUeUdtUDl2U3JOQm1IdmMvQUlyUFVNRDVmejdjeUJqZUEzZHhXRjRLMDN4R01jeGtFUkhOS3d2V2crSURqOHJyaEZUQjYyNy9wNmxINkRMUlFPc3cvbStPRDZmcUdpdjE4UE9qNmtuTGMyUC94VEhISDQyc3NFcEJRUXRaUlJMU3VEMGJ3QUFBUC8vWlFBLzBWb0ZBQUE9
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/secret-values: /db/password
    creationTimestamp: "2026-12-26T08:37:11Z"
    labels:
      createdAt: "1798274231"
      helm.fluxcd.io/action: install
      helm.fluxcd.io/digest: 381aad47f9a0941fc69c99ca22bb6c3681d61d8a
      helm.fluxcd.io/owner-name: awaiting
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "1"
      helm.fluxcd.io/series: 0cd51c7fcc371192ed44d0556e8a6d0625078c6e
      modifiedAt: "1798274231"
      name: awaiting
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/secret-values: {}
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:11Z"
    name: sh.helm.release.v1.awaiting.v1
    namespace: released
    uid: 6117b581-8c23-46f3-9c3d-05966dec627e
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzl4V1gyL2lNQkwvS3BIdk5iQkpXT2dTYVI4YXVwQlFTZzlvbmNUSDZ1UTRKZ2s0ZGhRNy9LdjQ3aWVucGUxS2U3YzYzVWtuM1F2RTQvSDROek8vbWZFTDRMaWt3QVdrVGlVd1FjRTNBcmd2WUZQVVV2MDlwUlVUSjVvQ0Z6aVdNK2pZVHNjWlBGbmYzTjZOYS9lNlZxLy85V2J3dGZjVkFSTXcvRzhlU0NtanFyVU5USkJTU2VxaVVvWGd3QVVCbHdvelpoQlJWbG9KbUVBcXJCb0pYUENPNldJQ2t1TmFhYmdsVlRqRkN1dnZYeDNhMDFxK0dyVzdWdGNDSnNCVkFkK0ZlMGZiWVlMc2dNc2J4a3lnYUZreHJLZ0U3dC9lby9NdS9FTHF0SHZDSmRPWTJ3dEJISGtWTE9HSk9HeWZiRVdtMXlqS0xSVDJ6emdjTnVUVXJ4Lzlod2FIMy9icDlzYzlkbGlEN2tTMjZNRnpPaG1xNXhLZWt4NDh4UTc4Z1VKVUpTV3pjRGhzUnFYTjBzbDRGMGZML0RFVFdURHA1MG40UEFqOEpVc2lUOGJSa2lIL29TRWxsQ2djbjFHNGFGQ1U1MG5rU2JUcWJ4UEh1aWM5ajhWbmNSK01QRTdLb1UzdVJFWktLRkU0UHFOdzBhQW96NVBJazJqVjN5YU9kUitNdkhQc0RBL29TV1JQNVZpaGFINkl3emxEdHlJTEp2MDhDZUg1c2ZCdXNNTWFkQ2N5T0lHS1RJNTVPb0c3MmNnN0pENDh4ZUZoRVBoTGxrUlhqUFBocUxqTjBtdU0rTU5BcjRQUnJRcDgxY1NoelI0THozbFlIVExpd0ZOYXd0MWo0Vm1FUXpZYmVUcEdwemhNdGM2N0xIWnlsb1EvQm9HdjltUUNtd1gwcG5BN2Yvb2t0MmprNlRQN3VLeFkzRnZJd004VTdzRUNSZE1HUlV0R1R2YUJsUENNb3FtRFZyYWRsS3BKZW1rekMxR0Z3dU9PbkVXVytsTWJSZlp3c3hEZndjVjh1WkpMWFVueVJTUmJTcFQ4QXlkK3lic3piRkRKK0ZNNFB2enpIS3ViWU5SZm9mREk0bWpPWnJzMjk5a21zaFR0eVd5Mm00czRtbHFmNVBkb01yYmlKNkZ6ZUVOUHR3MHN4eklONFhsV0trWlgzbkR6SkxMMkxFTjU0a05HVG4xT1NzalNDV3ZReWRNK1pvSC90bmQrMVUwbnczdmlESnRnMUEvajhHaWo2Q0hiakx4akdnNHRwRzB1aEpxdHJIdk4rYzgxOE5uZlp3ZHVTUW10LzZhdnBMYzg0YkRQbHg4K24rS3d2MHNjUzNQaUp2Q25lVkl1dmNUM1JQemN0NVBWN2ZHaDhMNEYvdGhPZWtzVytQWndsSDMvRGk0L1RiREhyS0VTdUM4Z3F5bFZCYytBQzNMS21BQW0yTkVUY0Q4MkxpYVFKS2NsdnJhTFRjRitiUlc2a1g2UmVWRlY5SC9mS2VZQ1I5NEJoY3Z6akU5Wk1vRTVjZUJ1VnNLdmNXZ2Zrc2x6RXp0RE5lTHpBd29mMnFwRXZlaytqVzRIZ2Y4djlJdmJqRGp6UFprOEQ0SWZtcG53VENiakxRb1htbjF0UmJjTWNsU1ZsSXRCTUw3aTBGWG95VFNhNXNtZHlJaVRWOFQzR1BxLzZSQS9MeVlvTVM4MlZDcmdnazZucytaL01WYWlxUWwxalpZYXYyOGRhLzR4bGx4amI2LzVydUNwYTZ3b3FhbGE4K3VBYzlmY01QU0VlN1hXMFNiWFhLcTY0TmtkVnEvN05lYXBLRjFqRGNSMmJOOExTL3JEeFhFTjF2dy9CelFTZkZOa0Q3ajZFeVk5SFZ1MDJWdFJ1VWF1YTBvN3NHOHJUZ044V2EvWDc5V2x2MTM5ODZxNFhnTlQvK3pvU2YrMU8xZGpXbkQ1czBmWGFmMXJlSEZWMEtPaVhEOE1aSGYzVFhZTDhlVWo1cU5HS2xFdXFXelRka2MzQlMvMHcrUzNIbC9UbWNwdVRSbkZrcVpkZXNUNjNkSWxvbHh6V1ZIeUZnZlJWSzd4ZXkzRGtFUlUxRFhtdUtTeXdvU21PbEE2MDlJMVhsN0o4UFEyZFZMVHFGaFRZK1ordXY2aTlkOWVPN0s5MERBNnhvdTJvQWxsR3BMV2U1cTZocW9iYWhwU2lScG45SDNaTmpYWGVCRVY1YmQvRFdCdmRaV29rOGIxT3VkTTQ5alpOUW10T1ZWVWRxcWF0bFk3RGQ5eGNlQ2RUVUZaS2wrTlhpNlhOUWZteHd2TU50dngyWG9IWEZCVFJyR2tLYmo4SXdBQS8vOUVhcm5RaFFvQUFBPT0=
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/ships-crds: shippeds.released.example.com
    creationTimestamp: "2026-12-26T08:37:13Z"
    labels:
      createdAt: "1798274233"
      helm.fluxcd.io/action: install
      helm.fluxcd.io/digest: e93c2a3b0999ae2bc66f06f5e7d91ab4d50116f7
      helm.fluxcd.io/owner-name: crds
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "1"
      helm.fluxcd.io/series: 344d311a99983e064b54b3cd6e2ee293fe097411
      modifiedAt: "1798274233"
      name: crds
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/ships-crds: {}
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:13Z"
    name: sh.helm.release.v1.crds.v1
    namespace: released
    uid: 429102c7-bb35-49e0-90c8-1a24fc164176
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VFhXK2pSaFQ5SytqMkZXZUJsTVFlYVIvVzN2cGo3V3dWT3dGRHFhcUJ1V0RNTUlPWXdRMGIrYjlYUTJKdkg2cXFWZnN5ak02OWN6bm42TnhYRUxSR0lNQ3c0YkpIQmphVUlwZEFYaUV2VzZWL3V4WUllSTUzTjNLOWtYZjM1SXpKN1QxeC9KdUo3enJqZTMvOFl3dzJjUG92SHpEa3FKRUJBYkNCb2NyYXN0R2xGRUJnSlpTbW5GdVpyQnZUQkRZb1RYV25nSURxR213Vk1tUnd0aUU3MEZZYndqVnF5cWltNXY0dWl6WU4ySERDVnIxTmRXK2NHd2Rzb0UwWlhNR1RaOFp3bVZWQVJNZTVEUnJyaGxPTkNzZ3ZWNHV1NEFlWkhqSFQ2cWFuTlRmRWgzOUN0SjgyUVIzMG1jZFA2VkVXN1BqVG1ucThpei9MNHRHYmRISE54Vk00LzMxV3U1d3Q1bFcwM3g1K0xtU3hXdmlITkh5K1d5MzEvV3JtNytMd2hVZjdyM3hURFhpUjd4Mk50NnJZVkY5bHRQL2liS29ydm80WGN5ZDZrdXZWYkhxUC9hY3VxT2VLaGNHM1RhMDU3cWFUL0VrV3cxc2VIOUpsd0xQZUYxa2RjTGJnWGR4UEovbWpMRmJMOTlxM3QxNjJtS3d6YjlLdFpuNFloUzl1dkg4bzh0bjBoWVVUSnpZekg2WGU3SnoxMytsOTlvSmpWZ2ZPLzZrMXU5MzJOUFRGOXJ2bVBncjlLdldjdThHNzVaZERXbStuNlhJcW8yZmZUWGVmWGg3SzZYaTFuTHZwN1phdmx1NWtWbno4Q09kZmJUaFIzcUVDOGdwRmk2aExVUUNCQTNJdXdZWUtleUJRWEFwbkcxUjJ3SnBlNHBHWDNFVERaT1ZzUTAxRm1hUFNRR0EwR2lYaUIyc251elpEWXRHbStmRFhxVW5FOXdRUzYrUW1vaW9GSTlZT3N4WjFJaTVSSm9td0xKTmxZbDBXY1VTYkpoRkt0NlVvUGxQOTF0SlN3V1JOckFTaTQyS2M1ZjBZajZwS0lCSC9tZEpNaXJ3c0htanpEMWlaVFJnb0YrL2VFV3Z3MUtnNERZNGJpcTlKa2x4dE4zZGlqcmZHSkFIYkhCWDI1ak5VTHNNTWNEYWEvcnpTcmozc3VtcG9oa0NnUlk1VUlZUHpId0VBQVAvL0RnVVlUdHNFQUFBPQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T08:37:06Z"
    labels:
      createdAt: "1798274226"
      helm.fluxcd.io/action: install
      helm.fluxcd.io/digest: 7e29ca2a4d6e29de3bc15ae1260460977754ddfe
      helm.fluxcd.io/owner-name: deployed
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "1"
      helm.fluxcd.io/series: f8879d4dc78e468119b381f808666a1b854a1b87
      modifiedAt: "1798274226"
      name: deployed
      owner: helm
      status: superseded
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:06Z"
    name: sh.helm.release.v1.deployed.v1
    namespace: released
    uid: be60aa58-04c4-49c6-a905-1a71c114cfc4
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VVhZK2pOaFQ5SytqMmxXU0JMSm5FMGo1c3NrM0NKclBWSkRPUVVLcktZT013R05zQ2s0WWQ1YjlYSnB2c1BsUnRwZmJGV1BlTGN3N244Z1lDVnhRUUVLcTQ3Q2dCR3dxUlMwQnZrQmQxbzMrL0p4QjRqamNldU43QUd6ODdFelI2UUk0L25QcXVNM253Sis5anNJSGpmMm9ZRHljalp6UnhmTTh6RFlSeXFpa0JCR0FEb1UxV0Ywb1hVZ0NDRjhWcVRLaVZ5VXFaSXJDaDBWaTN6WTlnTHpaa1IxeHJBN2VpR2hPc3NibC9JNFdWQWh0T3RHNnVNOTJoTTNUQUJxeUs4QjQ4ZVdZTWwxa0pTTFNjMjZCcHBUald0QUgwNjEyZ2UvQ2RURjlwcHB0aGh5dHVZUGZ2aE1OK3BzSXE3REtQbjlKWHljanJ6MnZzOFRiK0pObVROMjNqaW92bmFQSEh2SEk1V1M3S3czNTcvSVZKRml6OVl4cTlqSU9WZmdqbS9pNk96dnl3LzhJM1pSOW4rZDdSZE5Td1RmbEZIdmFmblUxNWo2L2o1Y0k1UE10MU1KODkwTzVqRzFhTGhrVGgxMDJsT2QzTnB2bXpaSDB2ajQvcEt1Ulo1NHVzQ2psWjhqYnVadFA4U2JKZzlTMzM5VnBMbHROMTVrM2JZTzVIaCtqc3h2dEhsczluWnhKTm5kak1mSko2czNQV2Y4ZjN4UXRmc3lwMC9rK3UyV2piNGNnWDIrK2N1MFBrbDZubmpIdnRWcCtQYWJXZHBhdVpQTHo0YnJyN2VINHNacE5ndFhEVDBaWUhLM2M2Wng4K3dPVTNHMDZZdDdRQjlBYXNwbFFYZ2dHQ0krVmNnZzBsN1FBQnV5VXVOalRaa1ZiNFpvKzg0TVlheGl2R2YxTGtCVE9tWTdjT0JPM1Z2TVEwVjFnVU9XMDBJQmdNQm9uNHlkckp0czRvc3JCUzcvN2FWb240YmxGa25keEVsSVVneU5yUnJLWTZFVGV2bzBSWWxqRTdzbTU3T3NCS0phTFJkU0hZSjZ5dkpUVVdSRmJJU3VBODh1UE1VOXZIWVAwK2dVVDhaMGp6bnY4alZ2OENsVm1WSHZKTkttVGRsREpFVHYxWE1TamZraVM1NjJudXlCejMyaVFCMnh3bDdjeWpUOTVHbXNERk1QdHg4ejI3L3lVMENtY1VFTlNVVTl4UUFwYy9Bd0FBLy8vQlV6RFpBQVVBQUE9PQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T08:37:06Z"
    labels:
      createdAt: "1798274226"
      helm.fluxcd.io/action: upgrade
      helm.fluxcd.io/digest: 320e0d9a740a80ea40136f681426967027abb1d3
      helm.fluxcd.io/owner-name: deployed
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "2"
      helm.fluxcd.io/series: 41f6e376959bc7c4a1dd62885902a759754f9359
      modifiedAt: "1798274226"
      name: deployed
      owner: helm
      status: deployed
      version: "2"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:06Z"
    name: sh.helm.release.v1.deployed.v2
    namespace: released
    uid: 80b131f0-8792-4e9d-bf03-e19a1c40b548
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VFhXK2pSaFQ5SytqMkZXZUJ5UFo2cEgxWWUydWJ0Wk1xZGdLR1VsVURNNHdKODBHWndRMGIrYjlYZ3hOdkg2cFdWZnN5ak82OWN6am42TnhYa0ZoUVFGRGlpbE1DTGxTeVZJQmVvYXhhYlg0bHRPR3Fwd1FRQkY0d0dmbkJLSmc4ZWgvUjdSUjUwNXR4RUFUZUpKZ0dLYmpBc2Y1M0R3amwxQXpZNEFLaHVtaXJ4bFJLQW9KUWFvTTVkd29sR2pzRUxtaURUYWNCd1pYVDJZWGlpRnRqNlFwcU1NRUcyL3ViSk53MDRNS0p0dnFDNmQ5NE54NjRnSnNxdWhaUGdZWGhxcWdCeVk1ekZ3d1ZEY2VHYWtBL1grMjVGaitvL0prV1J0LzBXSEJMZS9nbkpJZDVFNG1vTHdKK3lwOFZJODgvYm5EQXUvU0xZZy9CckVzRmw0L3g4dmVGOERsWkxldmtzRHYreEJRTFYrTmpIajlOd3JXWmhvdnhQbzFmZUhLNDU5dDZxTFB5NEJsNnE5bTJ2bGZKNGF1M3JhLzFUYnBhZXNtajJvU0wrWlQybjd0SUxEV0pvMjliWVRqZHoyZmxvMkxEVzU0ZTgzWEVpMzRzQ3hGeHN1SmQyczluNVlOaTRmcXQ5KzB5UzFhelRSSE11bkF4anBQNHhVOFBkNnhjekY5SVBQTlNpL21nekhidmJmNU83MU1RUFJjaTh2NVByY1h0cnNmeFdPNithKzZUZUZ6bmdUY1p2RnQvUGVaaU44L1hjNVU4amYxOC8vbmxycHAvRE5kTFA3L2Q4WER0enhiczB5YzQvK0xDQ2ZPT2FrQ3Z3RnBLVFNVWklEaFN6aFc0VU5NZUVMRDN4dGtGWFJ5cHdPL3hLQ3R1bzJHemNuWkJZRm1WVkJ0QU1CcU5Ndm1EczFkZFcxRGs0S2I1OE5lcHllVDNCQ0xuNUdleXJpUkJ6cDRXTFRXWmZJOHl5cVRqMkN3ajU3S2RJOXcwbWRTbXJTVDdnczFsb01XU0tJR2NETkxmWnNUY2wvdUhKRnhta01uL1RHaWhaRm14Tzl6OEl5ZTdCUU5kOXVZYmNnWS9yWUxUNExZbCtKcGwyZFZ5ZTBmMnVBeG1HYmoycUdsdlAwUG5IY3dXemxiUm45ZlpkNGM5MXcwdUtDQm9LYWRZVXdMblB3SUFBUC8vOUFzSDZ0TUVBQUE9
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T08:37:07Z"
    labels:
      createdAt: "1798274227"
      helm.fluxcd.io/action: install
      helm.fluxcd.io/digest: 7e29ca2a4d6e29de3bc15ae1260460977754ddfe
      helm.fluxcd.io/owner-name: failed
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "1"
      helm.fluxcd.io/series: 4d963d58b31b23321a1fa85d7264a579a0d218fe
      modifiedAt: "1798274227"
      name: failed
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:07Z"
    name: sh.helm.release.v1.failed.v1
    namespace: released
    uid: d05f74be-a635-45aa-ae77-711d6dc49468
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VVhWT3JTQlArSzFQOVh2QnVGaUxnaVRGVGRTNU1qcHFjcUZzYXpRZGlXUk5vQ0RMTVVNeVFGUzMvKzlZUWpWNXM3Ym5ZdmVIam1lNmVwN3VmN2xjUXJFQ2drTENNWXd3MlpDS1JRRjhoeVNxbEgyTXN1V3d3QmdxKzZ4ODVudS80UjdmdU1UM3NVN2ZmN2ZtKzd4NzVmVDhBR3poVHYzQVlkQS83ZmRmNzVuL3pBN0FoUm82NmpkMytxS2pLU3AxSkFSVHV5clJpTVpMd25WZ0laTWVRa3JxTW1jNUVTa1pTSkZsNnlVcFNJVWVtTUQ3WTJUaXNMT21YNDQ4Z0JnK0JaSXBrWXN0NEZsTVNNODN1TzUzT0F5V1RIVWEyak5kSVNRaWRUaWNFU3BoQnNwaEU3WFVreDRZVXRkTG1YMlZLRTVrUXhzc05FM1dCVlJhUmFNTXFGbW1zbEUwc3g3S0o5V2dSV1JHcmE1SC9ZemZ0RWl2SHBpdFlnWlpOaUt5SU5UMWRQVjZkWEo1YU5ta3RjMndjMHhmTEpoV20rRXhxaFRGSlpMV2p3a3lSVEJyV3ZkTjlaTTdMaVJPNHp1RGhkK3Mzc0VGcHBtdjEyZEkzR3d3bGJacGFvR1ltWmZOdExnQUtyQ3pCaGkxV2FsZDVyK3QyWGJDQmxkbDhEMjU5RTRiTEtBY3FhczV0MEZpVW5HbFVRTy8zSXRxREIzTDloSkZXM1lZVjNEU1hhUVlVVnN0aE9TL21UZVR6N2ZwSnB2SFQ2WlQ1dkE1K3lQVGFIOVJCd2NYdDR1elBVZUh4K1B3c1h5MXZObitrTXAyYzl6YnJ4ZDNSWkt6N2sxRnZGaXllK1dwNXhTL3luc0hUWk9scVBGVHBSWDRsVjh1ZjdoZDhHcHlmdWF0Yk9aMk1objFzVHVwNWNhYml4Znpsb3RBY1o4TkJjaXZUMXBjSG0vVjR6cU9tSjZKaXp1TnpYZ2ZOY0pCY3kzUXlmajk3MmRuRzU0TnA1QS9xeWFpM1dDMmV2V0I1bVNhajRYTzhHTGlCaVhrdDljWE1uZjVUdm5mKy9Da3E1dTdvUDh3MU9yeHAyS0luYmo1emJsYUxYcjcyM2FPSnFkMzQ1MlpkM0F6WDQ2RmMzZlc4OWV6aytUSWJIay9HWjk3NjhJWlB4dDVnbEg3L0RtOFBObXpOSENpamxMUkNOQk1IRkRiSXVRUWJjbXlBZmg2ODJhQ2lEUmJzUXg1SnhvMnYwWXJSWHpzNkp0VE9UMGhObUprazQxZ3drU1dvTkZCd0hDY1UveU16V1ZjUlVzTEs4dUR2SlJXS1QzbFNzdlZDa1djaXBtU0dVWVU2RkI4NnA2RWd4QWlkdnErUGRnVUlwYXRNcEQrWTNobFVUTVN5TUNQUGVrL0hiaEVWMFZxa0lZVGlYeFBhNzZoZmNqSWpzcVA3VVJ4SzJtcWJGTnFkcEF6RDF6QU05M1UzMzlROGRvWmhDTFo1NU5pWVYzdXlqMmFRTjVQVDEybjNQTHZkQTZwa0VRS0ZDamt5aFRHOC9SVUFBUC8vMU9FQVNCa0dBQUE9
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/cause: 'updating ConfigMap released/failed-app: ConfigMap "failed-app"
        is invalid: data[***]: Invalid value: "***": a valid config key must consist
        of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
      helm.fluxcd.io/secret-values: /key
    creationTimestamp: "2026-12-26T08:37:09Z"
    labels:
      createdAt: "1798274229"
      helm.fluxcd.io/action: upgrade
      helm.fluxcd.io/digest: 7e4b55b4a92d68711f252dc53cb1db20884adc6a
      helm.fluxcd.io/failed: upgrade
      helm.fluxcd.io/failures: "10"
      helm.fluxcd.io/owner-name: failed
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "11"
      helm.fluxcd.io/series: 298757429cedc76b4ced55b36b27cbe74d4fa9bd
      modifiedAt: "1798274229"
      name: failed
      owner: helm
      status: failed
      version: "11"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/cause: {}
            f:helm.fluxcd.io/secret-values: {}
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/failed: {}
            f:helm.fluxcd.io/failures: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:09Z"
    name: sh.helm.release.v1.failed.v11
    namespace: released
    uid: 56a6641c-2dde-4022-9cc2-348f7a4e6f6c
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VVMxUHJPQlA5SzZyK0Z2NG1ZK2M2WnZLd3F1NkNoRWR5QTB4QklDOU1VWXJkZG94bHlXWEp1UmlLL3o0bEJ3S0xxYm1MbVkwZlI5MnQwOTJuK3hVRXl4RW94Q3psR0lFTnFZZ2wwRmVJMDFMcHh3Z0xMbXVNZ0lMbmVqMm40emxlNzlZZDBLTStkZnZ0cnVkNWJzL3JlMnV3Z1RQMUN3ZS8vY2VnUHhnTS9LTTEyQkFoUjkyRWJuNVVXS2FGVHFVQUNuZEZVcklJU2ZET0t3Q3lKMGhKVlVSTXB5SWhJeW5pTkxsa0JTbVJJMU1ZZmR2Yk9Ld282SmZqanlBR0Q0Q2tpcVJpeDNnYVVSSXh6ZTVicmRZREpaTTlSbmFNVjBoSkFLMVdLd0JLbUVIU2lJVE5kU1REbXVTVjB1WmZwVW9UR1JQR2l5MFRWWTVsR3BKd3kwb1dhaXlWVFN6SHNvbjFhQkZaRXF0dGtmOWpPMmtUSzhPNkxWaU9sazJJTElrMVBWMDlYaDFmbmxvMmFTd3pyQjNURnNzbUpTYjRUQ3FGRVlsbHVhZkNUSkZNR3RhOTAzNWt6c3V4czNZZC8rRjM2emV3UVdtbUsvWFowVGNiRENWdGVwcWpaaVpsODIwdUFBcXNLTUNHSFpacVgvbE8yMjI3WUFNcjB2a0IzSGttREpkaEJsUlVuTnVnTVM4NDA2aUEzaDgwZEFDL3ljMFRobHExYTVaejAxeW1HVkJZTFlmRlBKL1hvY2QzbXllWlJFK25VK2J4YW4waWsydlByOVk1RjdlTHM1K2p2TU9qODdOc3RielovcG5JWkhMZTNXNFdkNzNKV1Bjbm8rNXN2WGptcStVVnY4aTZCay9pcGF2eFNDVVgyWlZjTFgrNFgvRHArdnpNWGQzSzZXUTA3R045WE0zek14VXQ1aThYdWVZNEcvcnhyVXdhWDc3ZWJzWnpIdFpkRWVaekhwM3phbDBQL2ZoYUpwUHgrOW5MM2pZNjk2ZWg1MWVUVVhleFdqeDMxc3ZMSkI0Tm42T0Y3NjVOekd1cEwyYnU5Si95dmZQbVQyRStkMGYvWWE3aDBVM05GbDF4ODVsenZWcDBzNDNuOWlhbWR1TWYyMDErTTl5TWgzSjExKzFzWnNmUGwrbHdNQm1mZFRaSE4zd3k3dmlqNVB0M2VIdXdZV2ZtUUJtbEpDV2ltVGlnc0VYT0pkaVFZUTMwOCtETkJoVnVNV2NmOG9oVGJueU5Wb3orbXRFeG9mWitRbXJDekNRWng1eUpORWFsZ1lMak9JSDRINW5KcWd5UkVsWVUzLzVlVW9INGxDY2x1MDRnc2xSRWxNd3dMRkVINGtQbk5CQ0VHS0hUOS9YUnJBQ2hkSm1LNUlUcHZVSEpSQ1J6TS9JblBmOW4zei9tZWJhSUFnakV2eVowMkZHLzVHUkdaRS8zb3ppVU5OVTJLVFE3U1JtR3IwRVFIT3B1dnFsNTdBMkRBR3p6eUxBMnIrYmtFTTBnYnlhbnI5UGU4ZXhtRDZpQ2hRZ1VTdVRJRkVidzlsY0FBQUQvLzl3ajVpY1lCZ0FB
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/cause: 'updating ConfigMap released/failed-app: ConfigMap "failed-app"
        is invalid: data[***]: Invalid value: "***": a valid config key must consist
        of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
      helm.fluxcd.io/secret-values: /key
    creationTimestamp: "2026-12-26T08:37:09Z"
    labels:
      createdAt: "1798274229"
      helm.fluxcd.io/action: upgrade
      helm.fluxcd.io/digest: 7e4b55b4a92d68711f252dc53cb1db20884adc6a
      helm.fluxcd.io/failed: upgrade
      helm.fluxcd.io/failures: "11"
      helm.fluxcd.io/owner-name: failed
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "12"
      helm.fluxcd.io/series: 298757429cedc76b4ced55b36b27cbe74d4fa9bd
      modifiedAt: "1798274229"
      name: failed
      owner: helm
      status: failed
      version: "12"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/cause: {}
            f:helm.fluxcd.io/secret-values: {}
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/failed: {}
            f:helm.fluxcd.io/failures: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:09Z"
    name: sh.helm.release.v1.failed.v12
    namespace: released
    uid: 47f20779-187d-42f1-9f47-e354c77a74cc
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VDBXN2lPQlQ5bGVqdWErZ2txVUtMcFhrWW1BVXkwSzRLbEVBMnE1RmpPeWFOWTBleHd6WlQ4ZThycDBCZlZxTjVtQmZIT3I0K09lZjYzRGVRdUdLQW9NYWt4SnhSY0tHUXVRTDBCbm5SYVBPZHNscW9qbEZBRUhqQmNPQUhnMkM0OGU3UjdSM3l3eHR2R0lUKy9YQjRsNEFMQW12em5iSmZ2MENaWUtibkJoY28wNlFwYWxNb0NRZ2lxUTBXd2lHcXFtMFJ1S0FOTnEwR0JGZE5KeGZJQVRmR3lxMll3UlFiYlBkblV6a3o1TkI3T3JKR3YvUDZOOTZOQnk3Z3V0aGV3V05ncVlRaUpTRFpDdUdDWVZVdHNHRWEwTi9YSmwzQlR5cDdZY1RvbXc1WHdrcnYvd3Y3M2JqZVZ0dU9CT0tZdlNoT1gvNWM0RUMweVZmRm40SlJtMVJDYnVMcHY1UEtGM1EyTGZlNzFlRXZybmcwQ3c5Wi9EeU01dVl1bW9UckpINFYrOTJqV0pZOXp2T2RaOWl0NXN2eVVlMTMzN3hsZWNVWHlXenE3VGRxRVUzR2Q2ejcwbTZycWFieDlzZXlNb0t0eDZOOG8zaC9WeVNIYkw0VnBBc2xxYmFDemtTYmRPTlIvcVI0TkQrZi9YaXZwYlBSZ2dTak5wcUU4VDUrOVpQZEE4OG40MWNhajd6RWNqNHBzMXg3aTUvNWZRNjJMNlRhZXIvVEs3bGRkVGdPNWVyRGM3ZVB3eklMdkdIZnUvbTNRMWF0eHRsOHJQYlBvWit0djd3K0ZPUDdhRDcxczl1VmlPYithTUkvZjRiVFB5NGNzV2laQnZRR3ZHSE1GSklEZ2dNVFFvRUxKZXNBQWI4Y25GelE1TUFxZklsSFhnZ2JEWnVWa3dzVmxrWE90QUVFZzhFZ2xYODRhOVUyaENIbm5NQlAvNStjVkg2a0VEbEhQNVZsSVNseTFvdzB6S1R5RW1tVVNzZXhtVWJPWlU0SForWlVhdE1Va24vRjVyMnN3WktxQ2prcFBOS25hTDJoclE2N0pJVlUvaFpwRXlYemdqL2craGZWMmNubzVmTnpMNUhUOTlnNk92WXZZS1crcFdsNmZRYTdSM1o1TDB4VGNPMVNzczUrK3BNTG1RVk8xaHU0SHlQdXUvMzg2eG9UQmdnYUpoaldqTUxwdndBQUFQLy8rZTZHSGUwRUFBQT0=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T08:37:15Z"
    labels:
      createdAt: "1798274235"
      helm.fluxcd.io/action: install
      helm.fluxcd.io/digest: 1f4558e5b6bb9d8b6cacbe659ba4f3224a6184f3
      helm.fluxcd.io/owner-name: packaged
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "1"
      helm.fluxcd.io/series: cbe658d34ebcf88e337f1b63b304bae49e7e5f14
      modifiedAt: "1798274235"
      name: packaged
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: sh.helm.release.v1.packaged.v1
    namespace: released
    uid: b8784be6-59d0-436a-bc89-f1a8079feb08
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VHdZN2lSaEQ5RmFzdWV6RVQyeU5nYUdrUEN4dkFDN1BSd0l3TmpxT283UzQzeHUxdXk5MW14enZpM3lPYmdkMWNva1RLcmZXNjZsVzlwMWR2SUdtSlFLQlMyZ3hxbEF4clpHQkRMak1GNUEyeXZOYm1UNGFWVUMweUlPQTUzbWpnZWdOdjlPdzhrUHN4Y2NkMzd0QWJqeDlHRWRnZ3FEYi9vWnloUUlNZEw5akFVS2QxWHBsY1NTRGdTMjJvRUZhcXlxb3JBaHUwb2FiUlFJQmQ5em5ia0I1b2JicFZTelNVVVVPNzk3c3FXbFZnd3dscmZlRjA3NXc3QjJ5Z1ZSN2N3SlBYMFFpVkZrQmtJNFFOQnN0S1VJTWF5TzgzaDI3Z0x5bzVZbXIwWFV0TDBhM2R6NFQ5YmxvRlpkQ21uamdsUjhYWjhkY1Y5VVFUZlZiOHlaczBVU25rY3pqL05pdGR3UmJ6WXIvYkhIN2ppdnVMNFNFSlgwYiswb3o5MlhBYmhhOWl2L3NxMWtXUDgyem5HTHpYZkYxOFZmdmRGMmRkM1BCVnRKZzcrMmUxOG1mVE1iYWZtcUNjYXhZRzM5ZWxFYmlkVHJKbnhmdGVFUjJTWlNEU2RpalRNaEJzSVpxb25VNnlKOFg5NWZ2Zjkwc3RXMHhXcVRkcC9Oa3czSWV2YnJSNzVObHMrc3JDaVJOMW5FL0tyTGZPNnAvMHZuakJNUzBENS8vVW10NXZXaG9PNWVhSDVuWWZEb3ZFYzBhOWQ4c3ZoNlRjVEpQbFZPMWZobTZ5L2ZUNm1FOGYvT1hjVGU0M3dsKzZreG4vK0JIT2Y5aHdvcUpCRGVRTmVJMW9jc21Cd0FHRlVHQkRnUzBRNE5lUHN3MDZQV0JKci9ISWN0RkZvOHZLMllhU3lqeERiWUQ4RkN0aW5keFlGcmxreE5waVdxT0o1VFdmSkphVzFRV1VXSCs3dWdHdHFsaHFVK2VTZjZibVVsZFR5VlJKck8zeFd6aldwb3FxSlkvbFlEQ0k1WThRWDZaMU9leTUrZnZteE9vVmRlTXFhdElETW1MbGtpR3lEanIxRmhEcncxdDhNeUVHRXNPbENld1lDbXg3NUVvWXcvbkRWZFZNeVN6bmo3VDZ0OEorUGtUWDdpOVVWelJGSUZDalFLcVJ3Zm12QUFBQS8vOEJsM3RKa0FRQUFBPT0=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T08:37:17Z"
    labels:
      createdAt: "1798274237"
      helm.fluxcd.io/action: install
      helm.fluxcd.io/digest: bd236de6c132a32c3dc4fb70b45768d9178cd453
      helm.fluxcd.io/owner-name: post-rendered
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "1"
      helm.fluxcd.io/series: d32aa180c8e1f17da0e43bd7e8637baca194babf
      helm.fluxcd.io/test: passed
      modifiedAt: "1798274237"
      name: post-rendered
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:helm.fluxcd.io/test: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:17Z"
    name: sh.helm.release.v1.post-rendered.v1
    namespace: released
    uid: d30bd92c-648f-43d3-8474-daff59f8a0dc
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VFhXK2pSaFQ5SytqMkZXY0JpMlE5MGo2c25kcG03V3dWT3dHYlVsVURjL2tJd3d4aUJqZHM1UDllRFVtOCsxQlZyZHFYWVhUdm5jTTVSK2UrZ0tBTkFvRk9jbzVza3RLc0Joc3FrVXNnTDVCWG5kSy9NMnk1SEpBQkFjL3hyaWV1Ti9HdUg1eVBaSHBEWE9mSzlhZnV0VC8xM1JoczRGVHBmL1dBSVVlTkJodHNZS2l5cm1wMUpRVVFDSVRTbEhNcmswMXJoc0FHcGFudUZSQlFmWXVkUW9ZTXpqWmtKZTIwSWR5Z3BveHFhdTV2eW1qYmdnMG43TlFycW52bFhEbGdBMjJyOEZJOGVRYUd5NndHSW5yT2JkRFl0SnhxVkVCK3ZiaDBLWDZRNlJObVdsME50T0dHK1BoUE9CN21iZGlFUStieFUvb2tDL2IwODRaNnZJOXZaWEh2emZxNDRlSWhXdjZ4YUZ6T1ZzdjZlTmlWdnhTeUNGWittVWFQMThGYTN3UUxmeDlIei94NCtNcTM5Vmd2OG9PamNhcUtiZjFWSGc5Zm5HMTlxVy9pMWRJNVBzaE5zSmpmNFBDNUQ1dWxZbEg0YmR0b2p2djVMSCtReGZpV3gyVzZEbmsyK0NKclFzNVd2SStIK1N5L2wwV3dmdXQ5ZTUxbHE5a204Mlo5c1BDalkvVHN4b2U3SWwvTW4xazBjMktEZVMvMWR1OXMvazd2b3hjK1pVM28vSjlhcytsdW9KRXZkdDgxRDhmSXIxUFB1UjY5VzM4cDAyWTNUOWR6ZVh6MDNYVC8rZm11bW44TTFrczNuZTU0c0habmkrTFRKemovWnNPSjhoNFZrQmNvT2tSZGlRSUlsTWk1QkJ0cUhJQkE4ZDQ0MjZDeUVodjZIbys4NGlZYUppdG5HeG9xcWh5VkJnS1R5U1FSUDFsNzJYY1pFb3UyN1llL1RrMGl2aWVRV0NjM0VYVWxHTEgybUhXb0UvRWVaWklJeXpKWkp0WVBTenFoYlpzSXBidEtGTGRVdjA1MVZERFpFQ3VCc255c1ZKczd0MnVNRWtqRWYyYTFrQ0t2aWp2YS9qTmlaaDlHNHNXYmc4UWFuVFZhVHFQdmh1VkxraVFYODgyZG1PTjFNRW5BTmtlTmcvbU1uWGN3VXpnYldUOHV0bXVQRzY5YW1pRVE2SkFqVmNqZy9HY0FBQUQvLzlseUdYZmtCQUFB
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T08:37:10Z"
    labels:
      createdAt: "1798274230"
      helm.fluxcd.io/action: install
      helm.fluxcd.io/digest: 7e29ca2a4d6e29de3bc15ae1260460977754ddfe
      helm.fluxcd.io/owner-name: rolled-back
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "1"
      helm.fluxcd.io/series: 5a650a4edbe469344ed8e80fd1a02208bf29ce15
      modifiedAt: "1798274231"
      name: rolled-back
      owner: helm
      status: superseded
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:11Z"
    name: sh.helm.release.v1.rolled-back.v1
    namespace: released
    uid: 0c1f6194-ad9f-4615-8dbf-17f953ef2d20
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VTNVN3JSaEIrbGRYMHdtMXFCOXVwZ2F4MExrZ09rSndBRlFUeVk0elF4aDQ3eHV0ZHk3dE9NWWgzcnpZcGdWWlZXNm5ueHQ2ZHY1MXY1cHQ1QmNGS0JBcTE1QndUWjhYaUFteklSU3FCdmtLYTEwby9KbGh4MldJQ0ZIelhQM1E4My9FUGI5MWoyanVpbnR2MWdwNTNHUFFDTHdRYk9GUDYzeHlPM2VOZmZMZC8xQS9CaGdRNWFqU3h0eGNWMTNtbGN5bUF3bDJWMVN4QkVuM09MZ0tTc3B4alFrbFRKVXpuSWlOREtkSTh1MlFWcVpFalU1Z2NmTUxqc0txaW4yeitGTTRvSXlDNUlybllNSjRubENSTXMvdE9wL05BeVhnbkl4dkdHNlFrZ2s2bkV3RWx6RWp5aE1UYmgwbUJMU2ticGMxZDVVb1RtUkxHcXpVVFRZbDFIcE40eldvV2E2eVZUU3pIc29uMWFCRlpFNnRya1IreG0zV0pWV0RiRmF4RXl5WkUxc1NhbkM0ZnIwNHVUeTJiYkMwTGJCM1RLOHNtTldiNFRCcUZDVWxsdlV1Rm1ab1pHTmE5MDMxa3pzdUpFN3BPLytGbjZ5ZXdRV21tR3dVVWRxV0ROeHRNU3RyMHVFVE5ER1J6Tmc4QUJWWlZZTU1HYTdWcmhOZDF1eTdZd0twOHRoZHVmQk9HeTdnQUtock9iZEJZVnB4cFZFRHY5OFRhQ3cvazZnbGpyYm90SzducE5kTU1LQ3dYZzJwV3p0clk1NXZWazh5U3A5TUo4M2tUZnBYWnRkOXZ3cEtMMi9uWmI4UFM0OG41V2JGYzNLeC96V1EyUGcvV3EvbmQ0WGlrajhiRFlCck9uL2x5Y2NVdmlzRElzM1RoYXV5cDdLSzRrc3ZGTi9lVGZCS2VuN25MV3prWkR3ZEgySjQwcy9KTUpmUFp5MFdwT1U0SC9mUldabHRmSHE1WG94bVAyMERFNVl3bjU3d0oyMEUvdlpiWmVQU0g3bVZubTV6M0o3SGZiOGJEWUw2Y1Azdmg0akpMaDRQblpONTNReFB6V3VxTHFUdjVKN3gzL3V3cExtZnU4RHRpalhzM0xac0g0dVlEYzd1Y0I4WEtkdy9IcG5hamIrdFZlVE5ZalFaeWVSZDRxK25KODJVK09CNlB6cnhWNzRhUFIxNS9tSDM1QW04UE5tek1IQ2pEbEt4R05MTUhGTmJJdVFRYkNteUJmaWplYkZEeEdrdjJUbzgwNThiWGNNWHdienM2SnRUT1QwaE5tSmtrNDFneWthZW9ORkJ3SENjU1A1Q3BiT29ZS1dGVmRmRDNsSXJFQnowcDJYaVJLSEtSVURMRnVFWWRpWGVlMDBnUVlvaE95VitXUkNTVXJuT1JmV1Y2WjFVemtjalN6TDJ1MjR3Zm5lcGU3SzRqaU1UL3ptcS9zdjViWW1aWWRvbS9sNG1TYmQwTm1PMTJVaWJOMXlpSzloMHdaMm8rTzhNb0F0dDhDbXpOYjZ2WlJ6T1NOd1BzODl6NzluWWhxSXJGQ0JScTVNZ1VKdkQyZXdBQUFQLy9LSCtYZFRZR0FBQT0=
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/cause: 'updating ConfigMap released/rolled-back-app: ConfigMap
        "rolled-back-app" is invalid: data[***]: Invalid value: "***": a valid config
        key must consist of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
      helm.fluxcd.io/secret-values: /key
    creationTimestamp: "2026-12-26T08:37:10Z"
    labels:
      createdAt: "1798274230"
      helm.fluxcd.io/action: upgrade
      helm.fluxcd.io/digest: 7e4b55b4a92d68711f252dc53cb1db20884adc6a
      helm.fluxcd.io/failed: upgrade
      helm.fluxcd.io/failures: "1"
      helm.fluxcd.io/owner-name: rolled-back
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "2"
      helm.fluxcd.io/series: d2e133d4a6e851df0f3437616d1844b5a13cf9af
      modifiedAt: "1798274230"
      name: rolled-back
      owner: helm
      status: failed
      version: "2"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/cause: {}
            f:helm.fluxcd.io/secret-values: {}
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/failed: {}
            f:helm.fluxcd.io/failures: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:10Z"
    name: sh.helm.release.v1.rolled-back.v2
    namespace: released
    uid: f6b7be73-e31e-4361-bc2d-8350bfb623d7
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ4VDBZNmpOaFQ5RlhUN1NtYUJsTXpHMGo1c01rMWdrOWxxa2hrSWxLb3lZQXlEc1JFMjZiQ2ovSHRsTXNuT1E5Vlc2cjQ0enIzWGgzT096bjBGamhzQ0NEckJHTWtuS2M1cU1LSGloUUQwQ2tYVlNmVkhUbG9tQnBJREFzZHlaaFBibVRpelIrc2ptdDRpMjdxeDNhazljNmV1SFlNSkRFdjFidy9tenRUNTJiYWNXUXdtNUlRUlJUVDIrRWRtWGRXcVNuQkFzQk9NYVVLR0VvWU5Ka2lGVlM4QlFYNGhkREloSzNHbk5OZUdLSnhqaGZYOVRSUnVXekRoU0RwNUJyUnZyQnNMVE1CdEZWeUxSMGZETUpIVmdIalBtQW1LTkMzRGlraEF2MTBOdWhZL2lQU1paRXJlRExoaG12UDRUWWdPaXpab2dpRnoyREY5RmpSLy9tV0RIZGJIZDRJK09QTStiaGgvREZkL0xodWI1ZXRWSFIxMjVhOVVVSC90bG1uNE5QTTlkZXN2M1gwY3ZyRG84SlZ0NjdGT2k0T2x5RlRTYmYxVlJJY3YxcmErMWpmeGVtVkZqMkxqTHhlM1pQamNCODFLNW1Id2Jkc29SdmFMZWZFbzZQaVd4V1hxQlN3YlhKNDFBY3ZYckkrSHhieDRFTlQzM25yZnpyUDVlcjdKbkhudkw5MHdDbC9zK0hCUGkrWGlKUS9uVnF3eEg0VGE3cTNOUCtsOWNvTG5yQW1zSDZrMW0rNEdITHA4OTEzekVJVnVuVHJXYlBUTysxS216VzZSZWdzUlBibDJ1di84Y2w4dFB2cmV5azZuTytaNzlueEpQMzJDMCs4bUhESHJpUVQwQ3JRalJGV2NBb0tTTUNiQWhKb01nSUJlR2ljVFpGYVNCbC9pVVZSTVIwTm41V1JDZzNsVkVLa0F3V1F5U2ZoUHhsNzBYVWFRZ2R2Mnc5K25KdUhmRTRpTW81M3d1dUk1TXZZazY0aEsrQ1hLS09HR29iT01qSGY3T2NGdG0zQ3B1b3JUTzZ6T1V4M211V2lRa1VCWlBsV3lMYXc3ajRRSkpQeC9zMW9LWGxUMEhyZi9qWmplaDVFNGZYTVFHYU96V3N0eDlGMnpmRTJTNUdxK3ZpTjluQWVUQkV4OTFHVFFQMlBuQXFZTEp5M3IvV0pQelhIalpZc3pBZ2c2d2dpV0pJZlRYd0VBQVAvL05sN2ZpOThFQUFBPQ==
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/cause: 'updating ConfigMap released/rolled-back-app: ConfigMap
        "rolled-back-app" is invalid: data[***]: Invalid value: "***": a valid config
        key must consist of alphanumeric characters, ''-'', ''_'' or ''.'' (e.g. ''key.name'',  or
        ''KEY_NAME'',  or ''key-name'', regex used for validation is ''[-._a-zA-Z0-9]+'')'
      helm.fluxcd.io/secret-values: /key
    creationTimestamp: "2026-12-26T08:37:10Z"
    labels:
      createdAt: "1798274230"
      helm.fluxcd.io/action: rollback
      helm.fluxcd.io/digest: 7e29ca2a4d6e29de3bc15ae1260460977754ddfe
      helm.fluxcd.io/failed: upgrade
      helm.fluxcd.io/failures: "1"
      helm.fluxcd.io/owner-name: rolled-back
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "3"
      helm.fluxcd.io/series: d2e133d4a6e851df0f3437616d1844b5a13cf9af
      modifiedAt: "1798274231"
      name: rolled-back
      owner: helm
      status: deployed
      version: "3"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/cause: {}
            f:helm.fluxcd.io/secret-values: {}
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/failed: {}
            f:helm.fluxcd.io/failures: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:11Z"
    name: sh.helm.release.v1.rolled-back.v3
    namespace: released
    uid: 3e7f5719-291f-4785-aa38-3d5b055ca0a6
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzh4WS8yL2FPQno5VjlEbmZnMlFwTUNLcFVsWDZGb29aWGZsTzF5bXlVbE1TSEhzWE94d1pZai8vZVNFWkpzMEtGU0wxRjlheS9ibitUM2I3eGxsQnd3SEJCQ0kySFpXT0pJQ05QRFprZ1Bhd2RLUGhQenFrcER5TFhFQmdhbWJqYkpobHMzR1NMOUdWeCtRVWFzWTEwWlRyK2xYMXd2UWdHSWh2N29YRkxpRUVra1VObWpnRXVGRWZpaDl6Z0JCbHdtSktTMDVQQWpWSk5CQVNDeGpBUWpjYkltOUJnbHRSVGNnRXJ0WVl0VStxQXB4UkpnRURUWWtFaW1zVWRFck9taUFRMytTZDI3TVpQbVFNSmN3eHljQzBELzUxc1FzeE02YXVMK0VpVWpJaFM5NXRBV2tOQkNHYmFvRXlTZ21leTBIY1hnUStGSkovUldaYzFGd0dMNWV2L1FwUWRWcXBWSk5weCtqUlBsNXF2NVU4ckZIMU5VNGhoVVJ0ZU5uYk5GUk1BMHc5YkU2M0F4ci8yV3ZKU1FCc1poU0RTUUpRb3JsejZlVGQxYTUvVXdjS1NwYkhGQjFuTWxWZ1Btc0ZVNkN5ZFl4NmNaKzVwNzcvS21IVFJvdmJybjNaRGJqUlVEWmFIcjNYenN3cUh0L3Q1N1BCcXUvUE81MTcrc3JlenB1ZER2eVE3ZGRIeTZtTDNRKyswd2YxMG0vdDV6cGtsd0o3M0g5bWM5bkQvcmpPdS92TGU3djlQbUk5N3J0MWdleXZZa253WjF3cDVOdmo0R2taTmhxTGtmY1MycnBZbVYzSnRUWjFwa1RUS2g3VCtQRnR0VmNQbkd2MnptTWZVdm51dmZObm1NMjQyNjdQcDFQWDR6RnJPOHQyNjBYZDlyVUZ3cnppY3ZIb2Q0N3BYZHNUcDZkWUtML1RxM08xV0NMcDNVMitLNTVPNS9XMTdhcE41Szk2enlzN0dEUXNqc3RQaC9YRFh0NDg5TDNXOWZkenAxaFh3MW90Mk0wMjk3SGo3RC9vc0VHMDVnSVFEdkFZYWg4N0ZGdVl3cG90OWZBaXdpUlB2TUF3WXBReWtHRE5WRzJ5d2RVR3VRK1E3dkxxM09rbzB1a04xSVovQTN3MmMxK1MyMmVRcGNYN3pVUXpvb0VPRE9TU29pZklxNnlJalR3UGNZakZiTUg1L1Q4dWx6YzhJK3BFUVBNL0NVUkVoQ1V5MldML1ZFYThqaHlDQ3FsSVZ0TmNsaW96S24rMnBNVys1NjVxTFF4TExiMm1ZdEtRK0pFUkZvc3kyOWtzVkpKeFFrcTVhOVNHWWVoeFlTTWZPYmRZcG5PaVRCemVZQktGbEI3N1hranVlbmZQdHhZWUxHVERQTXJVZ1RQSFB3RVc3MGpuOXpPcHhvYnovQ3JiTk9VTG9KcWlueUM1N2diMDlyTDdWaUc4L1dyUEE5M3V3aWlCK2dUVEZmTnp6ZTFjYlBSdXg0MVhtV2FPYWtJcWhuMkNhN3Uzd1BXYW0rZmg3Sy9PTTYxQUF1bFBqM0J6SDhRb3Q4MC82MU51NTNqek43czh6Wm5TOS9yNC9BY3E2c01Tb0lnaTJSVVNrSmZaY01tZVNXVTczZVdaUjFTWHJYVU02SCtaeldxamRTZnROU3lJQmxlazYxcUp5TS9UdDIvS2pwMzk0WG5jNjcwSE45NnB4dVFaa1pCNmxQdzl5cjlrRUlGYVQrZ3YxZnhXYTRWcEQ2RGYzZnlMNHZoYzIyZUpmRUZJYWQrLzFnV29OK2NlRWtlZmsrZG9sYjRNV1dUMkQwdmtCTjJoMVFvaWxwbXZLTHc4NnRkd0FMSmcvWGpCd0ZEUzc1OGlCQTdCQkJFaEJJc2lBdjcvd01BQVAvL3FGNVVET2dSQUFBPQ==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      createdAt: "1798274234"
      helm.fluxcd.io/action: install
      helm.fluxcd.io/digest: 99f04c258442c366110161eae9033c88cb88258b
      helm.fluxcd.io/owner-name: subcharts
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "1"
      helm.fluxcd.io/series: c9e8c94b76f61ae92bee1f2c5b3e29203e7e0157
      modifiedAt: "1798274234"
      name: subcharts
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: sh.helm.release.v1.subcharts.v1
    namespace: released
    uid: 049556e2-284e-4044-8ef7-f7aed4b3aad0
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    release: SDRzSUFBQUFBQUFFLzZ5VWIyK2p1QlBIM3dxYTMxUG9BdjBsYlN6dGcwMzIycVJwOTY1TkMwbVc2bVRBSVJSakkyeXlaU3ZlKzJsTWtxYlM2VTZudXlmTy9MRm52bVkremhzSVdqSWdzS084WVFwc3lNVkdBbm1EVFY0ci9YdktLaTVibGdJQjMvV0hqdWM3L3ZEUnZTVG5GOFFibnZrWHc2Rjc2Vjc2YTdDQlUvWFBEcVNNTTIxcWd3MHBVMG1kVnpxWEFnak1oTktVY3l1UlpZV2J3QWFscVc0VUVEaHE2bXhJdHJUV0tMZGttcVpVVTdUM1Y2SlZCVGJzV0szNm10NlplK2FDRGJUS2cyTnc1Mk1aTHBNQ2lHZzR0MEd6c3VKVU13WGsrL0h6SElPZlpQekNFcTNPV2xweWxHMTZ3bW81cm9JeWFCT2Y3K0lYbWFVdnY4eXB6NXYxVjVuZCs2Tm1YWEx4R0Y3OW1KUWVUNit2aXRYeVlmdHJKclBaOVdBYmgwL0QyVlJmekNhRHhUcDg1YXZsTjM1Ym1IaTJXYnFhbmF2c3R2Z21WOHNiOTdZNHh1ZnI2eXQzOVNqbnM4bjRnclZmbXFDOFVta1kvTHd0TldlTDhXanpLRE56bHErMzhUVGdTVHNRU1JudzlKbzM2M1k4MnR6TGJEYmQ1MzcyZTlQcjBUenhSODFzTWdoWDRhdTNYdDVsbThuNE5RMUg3aHByM2t0OXUzRG5mM1hmSno5NFNjckEvUy92bXB3L3REUWNpSWYzTzdlcmNGREV2anMwMzI1NnM0M0xoM0U4SGN2VjA4Q0xGMTllNy9MeDVXeDY1Y1huRDN3MjlVYVQ3UE5uNko3dEErdmtEYkthTVoyTERBaHNHZWNTYkNoWUMrUTkwZG1na2kwcjZRR1BUYzRSRFdRRitaTmlrMmRZS28xeHJhaFNQMlNkQWdFaHRVT2RtbEh1U0lFQVZ4SlJIZnovM085czJFcWxQeENXQzU0TFp2VFZWT2NTaUhzMnNFRkx6b3d2K3QyOXZKU2xlVUx4N1hUUE5qU0sxWDMyQS9sYUZnemZrcEMxa3l0SGIzTVZDZWllT3h0S0t2SU5VeG9JT0k0VGlmOVpDOW5VQ1NNV3JhcFBmdzU3Sk40ZkRyRjJYaVNLWEtURVdyQ2taam9TaHhkSUltRlpLSVJZL1orS1E2c3FFa3JYdWNpK1V0MXZxS2xJWlVtc0NGUVE2MEtGODZmZmJ1SUlJdkd2QlUzTVRPNW85YmVhOFBFYXVRY09pR1V3d0J2MDJsSGdXeFJGa01hNEVtTWZobXdpdUh3Y05VWnNYSERnK0x1Zk9acUhSbWlibzMyL0tPcFBHQ3JRSTk5TkoveU14c1dsSndTdDd0a1VLMWlMbmttZUZqWkpBNDFKSTBkb25LQ0U3cjdGYVpFalZwamZOekZ3b2IvZi8wRVNUdmFnM2VDR250RnpDbDBVUlNiUlBYYzQ0Tk0vWmM4MkJWVkZFd1lFYXNZWlZTeUY3bzhBQUFELy95cGVHbENaQmdBQQ==
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/secret-values: |-
        /db/password
        /tolerations
        /users
    creationTimestamp: "2026-12-26T08:37:16Z"
    labels:
      createdAt: "1798274236"
      helm.fluxcd.io/action: install
      helm.fluxcd.io/digest: a4a493d91ff6cb41938afec7893c79425260dc7f
      helm.fluxcd.io/owner-name: values
      helm.fluxcd.io/owner-namespace: released
      helm.fluxcd.io/revision: "1"
      helm.fluxcd.io/series: 454b90da33d5d18e298f4e8f2c2db44cbc715162
      modifiedAt: "1798274236"
      name: values
      owner: helm
      status: deployed
      version: "1"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:release: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/secret-values: {}
          f:labels:
            .: {}
            f:createdAt: {}
            f:helm.fluxcd.io/action: {}
            f:helm.fluxcd.io/digest: {}
            f:helm.fluxcd.io/owner-name: {}
            f:helm.fluxcd.io/owner-namespace: {}
            f:helm.fluxcd.io/revision: {}
            f:helm.fluxcd.io/series: {}
            f:modifiedAt: {}
            f:name: {}
            f:owner: {}
            f:status: {}
            f:version: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:16Z"
    name: sh.helm.release.v1.values.v1
    namespace: released
    uid: 412b0483-1610-4c8e-ac50-3265ba382209
  type: helm.sh/release.v1
- apiVersion: v1
  data:
    random: bGJrZ2dUdHZNREpB
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-app
    namespace: released
    uid: 2b1d6713-f969-43b2-843f-ed9c248f7e25
  type: Opaque
- apiVersion: v1
  data:
    random: MEh0UWRIRTRuVVhh
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-committed
    namespace: released
    uid: 64000a11-4f4e-4e53-adf4-39d895fb7ebc
  type: Opaque
- apiVersion: v1
  data:
    random: VUl1bDR4RFV0cFlr
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-locked
    namespace: released
    uid: ee6c0d5e-4a27-4b2b-bad2-de4ac0ce5bb7
  type: Opaque
- apiVersion: v1
  data:
    random: aUpzc005MnE0V0lI
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-parent
    namespace: released
    uid: d3281998-56d3-49d6-b2a3-1bfffc6593e3
  type: Opaque
- apiVersion: v1
  data:
    random: aDlOQTRVOTZLOFQ2
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-renamed
    namespace: released
    uid: 2f0a2c2e-1497-4a42-82e3-0e1738a7909b
  type: Opaque
- apiVersion: v1
  data:
    random: ZFBSbkJDeWpTdE1a
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-unpacked
    namespace: released
    uid: 2e98d15d-d51f-4768-b6ea-8b2a4a1ca27b
  type: Opaque
- apiVersion: v1
  data:
    token: bm9yLWlzLXRoaXMK
    values.yaml: ZGI6IHtwYXNzd29yZDogbm90LWEtcmVhbC1vbmUsIHBvcnQ6IDU0MzJ9
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-26T08:37:03Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:token: {}
          f:values.yaml: {}
        f:type: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:03Z"
    name: values
    namespace: released
    uid: ceb7de64-fc73-4c63-aec5-68fa0f421969
  type: Opaque
- apiVersion: v1
  data:
    random: c1ZidGtzV0tVUEpi
  kind: Secret
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/values
      meta.helm.sh/release-name: values
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:16Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:random: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
        f:type: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:16Z"
    name: values-app
    namespace: released
    uid: 961f7053-b462-4727-98fd-dd6a6965671f
  type: Opaque
- apiVersion: v1
  data:
    greeting: hello
    values: '{"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/adopted
      meta.helm.sh/release-name: adopted
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:04Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm
      operation: Update
      time: "2026-12-26T08:37:04Z"
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:helm.fluxcd.io/antecedent: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: adopted-app
    namespace: released
    uid: 2ca7329c-581d-41d7-946f-572219cfc1ba
- apiVersion: v1
  data:
    greeting: hello
    values: '{"db":{"password":"not-a-real-one","port":5432},"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/awaiting
      meta.helm.sh/release-name: awaiting
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:11Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:11Z"
    name: awaiting-app
    namespace: released
    uid: 59515187-3eb1-4432-a91c-48f0359ff704
- apiVersion: v1
  data:
    greeting: hello
    values: '{"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/crds
      meta.helm.sh/release-name: crds
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:13Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:13Z"
    name: crds-crds
    namespace: released
    uid: f17b470c-fe83-42fa-befd-117b5f2cf72c
- apiVersion: v1
  data:
    greeting: upgraded
    values: '{"greeting":"upgraded","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/deployed
      meta.helm.sh/release-name: deployed
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:06Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:06Z"
    name: deployed-app
    namespace: released
    uid: b984c87b-9e3c-4b13-b06b-96724c27301b
- apiVersion: v1
  data:
    greeting: hello
    values: '{"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/failed
      meta.helm.sh/release-name: failed
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:07Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:07Z"
    name: failed-app
    namespace: released
    uid: 3b316a77-16d4-4003-ae4d-3ead79fe3b81
- apiVersion: v1
  data:
    greeting: hello
    values: '{"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/packaged
      meta.helm.sh/release-name: packaged
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:15Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: packaged-fetched
    namespace: released
    uid: bdbd16ce-6db7-404b-a980-127683c643dd
- apiVersion: v1
  data:
    greeting: hello
    patched: indeed
    values: '{"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/post-rendered
      meta.helm.sh/release-name: post-rendered
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:17Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:patched: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:17Z"
    name: post-rendered-app
    namespace: released
    uid: 40ae012a-c0c1-4743-a837-098723bf91e5
- apiVersion: v1
  data:
    greeting: hello
    values: '{"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/rolled-back
      meta.helm.sh/release-name: rolled-back
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:10Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:10Z"
    name: rolled-back-app
    namespace: released
    uid: f3fd1ea8-c578-4770-ab81-5b20e2acadd8
- apiVersion: v1
  data:
    greeting: hello
    values: '{"global":{},"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-app
    namespace: released
    uid: c5dd7f26-dd32-43c0-8665-f43d5a6a82b1
- apiVersion: v1
  data:
    greeting: hello
    values: '{"global":{},"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-committed
    namespace: released
    uid: f9cfa797-6fa4-47f8-a4dd-a02fc58c6d2d
- apiVersion: v1
  data:
    greeting: hello
    values: '{"global":{},"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-locked
    namespace: released
    uid: 837afe80-94c0-4723-b782-40b288a34776
- apiVersion: v1
  data:
    greeting: hello
    values: '{"app":{"global":{},"greeting":"hello","key":"greeting"},"committed":{"global":{},"greeting":"hello","key":"greeting"},"greeting":"hello","key":"greeting","locked":{"global":{},"greeting":"hello","key":"greeting"},"renamed":{"global":{},"greeting":"hello","key":"greeting"},"unpacked":{"global":{},"greeting":"hello","key":"greeting"}}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-parent
    namespace: released
    uid: 392ea127-8394-4b3e-9881-431d06d90c8c
- apiVersion: v1
  data:
    greeting: hello
    values: '{"global":{},"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-renamed
    namespace: released
    uid: 3da34eb8-2398-4b34-8bc0-71daeb2c3f99
- apiVersion: v1
  data:
    greeting: hello
    values: '{"global":{},"greeting":"hello","key":"greeting"}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/subcharts
      meta.helm.sh/release-name: subcharts
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: subcharts-unpacked
    namespace: released
    uid: 1d257992-b0d5-4ff1-b5a4-8614189fd71e
- apiVersion: v1
  data:
    values.yaml: '{users: [{name: app}], hosts: [a], ratio: 0.5}'
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-26T08:37:03Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:values.yaml: {}
      manager: kubectl-create
      operation: Update
      time: "2026-12-26T08:37:03Z"
    name: values
    namespace: released
    uid: 0bb6f647-ca5c-4215-9e93-37e767808b71
- apiVersion: v1
  data:
    greeting: hello
    values: '{"db":{"password":"not-a-real-one","port":5432},"greeting":"hello","hosts":[{"name":"inline"}],"key":"greeting","ratio":0.5,"tolerations":[{"key":"dedicated"}],"users":[{"name":"app","token":"nor-is-this\n"}]}'
  kind: ConfigMap
  metadata:
    annotations:
      helm.fluxcd.io/antecedent: released:helmrelease/values
      meta.helm.sh/release-name: values
      meta.helm.sh/release-namespace: released
    creationTimestamp: "2026-12-26T08:37:16Z"
    labels:
      app.kubernetes.io/managed-by: Helm
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          .: {}
          f:greeting: {}
          f:values: {}
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/antecedent: {}
            f:meta.helm.sh/release-name: {}
            f:meta.helm.sh/release-namespace: {}
          f:labels:
            .: {}
            f:app.kubernetes.io/managed-by: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:16Z"
    name: values-app
    namespace: released
    uid: 6b9c071b-0143-41ff-a522-354c7d0a4d45
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: chart 127.0.0.1:46813/fixture/app for release released/deployed
      helm.fluxcd.io/holder-generation: "2"
      helm.fluxcd.io/holder-uid: cb43ce10-8ace-4d90-b3d9-ccd97930d269
    creationTimestamp: "2026-12-26T08:37:05Z"
    labels:
      helm.fluxcd.io/claim: chart
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:06Z"
    name: helm-chart-135a696beeb8f2be5ec0f183798395db
    namespace: released
    uid: 9e502915-9b40-497b-890a-b769ab753a64
  spec:
    acquireTime: "2026-12-26T08:37:05.696107Z"
    holderIdentity: released/deployed
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: chart 127.0.0.1:46813/fixture/app for release released/rolled-back
      helm.fluxcd.io/holder-generation: "2"
      helm.fluxcd.io/holder-uid: ea450672-30c3-4822-8b52-3505bed08f9c
    creationTimestamp: "2026-12-26T08:37:10Z"
    labels:
      helm.fluxcd.io/claim: chart
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:10Z"
    name: helm-chart-2fdc5397043514fa02255c4f49384978
    namespace: released
    uid: 72937b8e-156f-406e-a9bd-c3ed83bc90c4
  spec:
    acquireTime: "2026-12-26T08:37:10.054732Z"
    holderIdentity: released/rolled-back
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: chart 127.0.0.1:46813/fixture/crds for release released/crds
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: e5410e64-2b26-4223-9c1e-615747144f49
    creationTimestamp: "2026-12-26T08:37:12Z"
    labels:
      helm.fluxcd.io/claim: chart
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:12Z"
    name: helm-chart-4254ce1fef0152519089a9c53f7d6ab9
    namespace: released
    uid: 4a92e25f-1ec9-46a8-a2ac-4eaea428af15
  spec:
    acquireTime: "2026-12-26T08:37:12.673608Z"
    holderIdentity: released/crds
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: chart 127.0.0.1:46813/fixture/app for release released/adopted
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: 56848829-b886-4230-b3de-da0e0cbf2085
    creationTimestamp: "2026-12-26T08:37:15Z"
    labels:
      helm.fluxcd.io/claim: chart
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: helm-chart-77fce0e2f91c3041b8c323bd1c6dc7c7
    namespace: released
    uid: 3525558f-1246-4fbb-948a-d79fa8f06c41
  spec:
    acquireTime: "2026-12-26T08:37:15.617874Z"
    holderIdentity: released/adopted
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: chart 127.0.0.1:46813/fixture/app for release released/failed
      helm.fluxcd.io/holder-generation: "2"
      helm.fluxcd.io/holder-uid: e0307db0-6360-4493-bc63-cb8ad2c45a67
    creationTimestamp: "2026-12-26T08:37:07Z"
    labels:
      helm.fluxcd.io/claim: chart
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:07Z"
    name: helm-chart-882a6e702adc09623b96b28e21e09e7e
    namespace: released
    uid: 994aae47-b9da-48f7-bcc3-a3f022913bb0
  spec:
    acquireTime: "2026-12-26T08:37:07.406995Z"
    holderIdentity: released/failed
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: chart 127.0.0.1:46813/fixture/parent for release released/subcharts
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: b8c5d627-aacf-446a-9e5c-0095eb0ecb16
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      helm.fluxcd.io/claim: chart
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: helm-chart-ab3d4f59093be6e036ac3c80b751d67e
    namespace: released
    uid: f14c2773-1d22-4a8c-8a50-fbb993206db0
  spec:
    acquireTime: "2026-12-26T08:37:14.041462Z"
    holderIdentity: released/subcharts
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: chart 127.0.0.1:46813/fixture/app for release released/awaiting
      helm.fluxcd.io/holder-generation: "2"
      helm.fluxcd.io/holder-uid: d8a55936-0e2a-4ccc-9468-0643cdd92420
    creationTimestamp: "2026-12-26T08:37:11Z"
    labels:
      helm.fluxcd.io/claim: chart
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:12Z"
    name: helm-chart-b82e68a67dd91b0847aa928821817ef4
    namespace: released
    uid: 0d90f299-bf6b-4b0a-954e-2d49754dac61
  spec:
    acquireTime: "2026-12-26T08:37:11.565924Z"
    holderIdentity: released/awaiting
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: chart 127.0.0.1:46813/fixture/app for release released/post-rendered
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: 5d5907d5-78ae-4378-9d29-ae6e2cae0e47
    creationTimestamp: "2026-12-26T08:37:17Z"
    labels:
      helm.fluxcd.io/claim: chart
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:17Z"
    name: helm-chart-e76ebe2ffc702cc30be202d9f5bcd223
    namespace: released
    uid: 2d2f79de-fbbc-487e-a799-cf72068de8dd
  spec:
    acquireTime: "2026-12-26T08:37:17.011847Z"
    holderIdentity: released/post-rendered
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: chart 127.0.0.1:46813/packages/fetched for release released/packaged
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: 1854b4c1-dc0f-4880-b29f-5e3636352abc
    creationTimestamp: "2026-12-26T08:37:15Z"
    labels:
      helm.fluxcd.io/claim: chart
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: helm-chart-f23dd79b0c01d0cef64f11cc121691c5
    namespace: released
    uid: 55997e39-699e-45ec-bddc-e138e7fc71d7
  spec:
    acquireTime: "2026-12-26T08:37:15.016571Z"
    holderIdentity: released/packaged
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: chart 127.0.0.1:46813/fixture/app for release released/values
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: 70e6e154-bb65-46d8-a489-f442f0e83a0a
    creationTimestamp: "2026-12-26T08:37:16Z"
    labels:
      helm.fluxcd.io/claim: chart
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:16Z"
    name: helm-chart-fee868adb2978cb38938baadc2f4ee1a
    namespace: released
    uid: 83c0d4b2-8289-4d04-b558-60505846812a
  spec:
    acquireTime: "2026-12-26T08:37:16.170937Z"
    holderIdentity: released/values
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: release released/packaged
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: 1854b4c1-dc0f-4880-b29f-5e3636352abc
    creationTimestamp: "2026-12-26T08:37:15Z"
    labels:
      helm.fluxcd.io/claim: release
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: helm-release-15eb3d90ec853b9c928e14838fba9fe2
    namespace: released
    uid: ac3c18b1-31af-47f4-931b-3d01ac8fc22d
  spec:
    acquireTime: "2026-12-26T08:37:14.993733Z"
    holderIdentity: released/packaged
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: release released/values
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: 70e6e154-bb65-46d8-a489-f442f0e83a0a
    creationTimestamp: "2026-12-26T08:37:16Z"
    labels:
      helm.fluxcd.io/claim: release
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:16Z"
    name: helm-release-16c1c7cc378b8f804b3a0eb0f16b38e7
    namespace: released
    uid: c4715bf5-df0d-4de4-b7db-e4567f320926
  spec:
    acquireTime: "2026-12-26T08:37:16.154159Z"
    holderIdentity: released/values
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: release released/subcharts
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: b8c5d627-aacf-446a-9e5c-0095eb0ecb16
    creationTimestamp: "2026-12-26T08:37:14Z"
    labels:
      helm.fluxcd.io/claim: release
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:14Z"
    name: helm-release-1dcd799dc6c86b4ed9c41ee5e323bf30
    namespace: released
    uid: 5daf7ca1-5431-4cd4-ad2a-ddc23759ce91
  spec:
    acquireTime: "2026-12-26T08:37:14.025609Z"
    holderIdentity: released/subcharts
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: release released/adopted
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: 56848829-b886-4230-b3de-da0e0cbf2085
    creationTimestamp: "2026-12-26T08:37:15Z"
    labels:
      helm.fluxcd.io/claim: release
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:15Z"
    name: helm-release-5aea7fdfcf0f76b3848503db5d032ad2
    namespace: released
    uid: 6b516bec-6e28-4fa8-92b8-b14092fe0f56
  spec:
    acquireTime: "2026-12-26T08:37:15.605741Z"
    holderIdentity: released/adopted
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: release released/deployed
      helm.fluxcd.io/holder-generation: "2"
      helm.fluxcd.io/holder-uid: cb43ce10-8ace-4d90-b3d9-ccd97930d269
    creationTimestamp: "2026-12-26T08:37:05Z"
    labels:
      helm.fluxcd.io/claim: release
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:06Z"
    name: helm-release-5b2d82d03c7d913d4d12619b0129293e
    namespace: released
    uid: 0a136b1f-2c2a-44d5-bc9a-3c53b7f48972
  spec:
    acquireTime: "2026-12-26T08:37:05.682606Z"
    holderIdentity: released/deployed
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: release released/failed
      helm.fluxcd.io/holder-generation: "2"
      helm.fluxcd.io/holder-uid: e0307db0-6360-4493-bc63-cb8ad2c45a67
    creationTimestamp: "2026-12-26T08:37:07Z"
    labels:
      helm.fluxcd.io/claim: release
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:07Z"
    name: helm-release-61c247de5cb423ec160d6724600f7011
    namespace: released
    uid: e67b96f6-2f66-4d54-b723-7c52038b3d01
  spec:
    acquireTime: "2026-12-26T08:37:07.377322Z"
    holderIdentity: released/failed
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: release released/crds
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: e5410e64-2b26-4223-9c1e-615747144f49
    creationTimestamp: "2026-12-26T08:37:12Z"
    labels:
      helm.fluxcd.io/claim: release
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:12Z"
    name: helm-release-6e1c590eb350fb30f62d1dfe133be1aa
    namespace: released
    uid: 072d96e6-1f3f-4228-8963-9bc920e16e79
  spec:
    acquireTime: "2026-12-26T08:37:12.648409Z"
    holderIdentity: released/crds
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: release released/awaiting
      helm.fluxcd.io/holder-generation: "2"
      helm.fluxcd.io/holder-uid: d8a55936-0e2a-4ccc-9468-0643cdd92420
    creationTimestamp: "2026-12-26T08:37:11Z"
    labels:
      helm.fluxcd.io/claim: release
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:12Z"
    name: helm-release-bb7b57324949dd29235dd59e6f097797
    namespace: released
    uid: 55a8ed9e-f667-430e-9515-7eb1656e33e0
  spec:
    acquireTime: "2026-12-26T08:37:11.554379Z"
    holderIdentity: released/awaiting
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: release released/post-rendered
      helm.fluxcd.io/holder-generation: "1"
      helm.fluxcd.io/holder-uid: 5d5907d5-78ae-4378-9d29-ae6e2cae0e47
    creationTimestamp: "2026-12-26T08:37:16Z"
    labels:
      helm.fluxcd.io/claim: release
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:16Z"
    name: helm-release-ce939efb1fc32fc2b1973a9b9743df0c
    namespace: released
    uid: 4e7e5aa9-ebd8-49c5-b77e-d8ad213d388f
  spec:
    acquireTime: "2026-12-26T08:37:16.984891Z"
    holderIdentity: released/post-rendered
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/claimed: release released/rolled-back
      helm.fluxcd.io/holder-generation: "2"
      helm.fluxcd.io/holder-uid: ea450672-30c3-4822-8b52-3505bed08f9c
    creationTimestamp: "2026-12-26T08:37:10Z"
    labels:
      helm.fluxcd.io/claim: release
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/claimed: {}
            f:helm.fluxcd.io/holder-generation: {}
            f:helm.fluxcd.io/holder-uid: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
        f:spec:
          f:acquireTime: {}
          f:holderIdentity: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:10Z"
    name: helm-release-d4438bd89ee5a6a93f19eb5a2af4371d
    namespace: released
    uid: a53cd4db-6415-4094-9bfc-2e56234af4dc
  spec:
    acquireTime: "2026-12-26T08:37:10.042247Z"
    holderIdentity: released/rolled-back
- apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    annotations:
      helm.fluxcd.io/resource-bindings: '{"shippeds.released.example.com":{"owner":"released/crds","expires":"2026-12-26T08:37:43Z"},"templateds.released.example.com":{"owner":"released/crds","expires":"2026-12-26T08:37:43Z"}}'
    creationTimestamp: "2026-12-26T08:37:12Z"
    labels:
      helm.fluxcd.io/claim: bindings
    managedFields:
    - apiVersion: coordination.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.fluxcd.io/resource-bindings: {}
          f:labels:
            .: {}
            f:helm.fluxcd.io/claim: {}
      manager: helm-operator
      operation: Update
      time: "2026-12-26T08:37:12Z"
    name: helm-resource-bindings
    namespace: released
    uid: 5eea65fb-2b3a-4ba6-a7e5-5147aaf33295
  spec: {}
server: http://127.0.0.1:46813
