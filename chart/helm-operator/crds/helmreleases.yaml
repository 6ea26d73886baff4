---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: helmreleases.helm.fluxcd.io
spec:
  group: helm.fluxcd.io
  names:
    kind: HelmRelease
    listKind: HelmReleaseList
    plural: helmreleases
    shortNames:
    - hr
    - hrs
    singular: helmrelease
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.releaseName
      name: Release
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.releaseStatus
      name: ReleaseStatus
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: HelmRelease describes a Helm release that the operator keeps
          installed.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: HelmReleaseSpec is the release that should exist.
            properties:
              approval:
                description: Approval, if Manual, holds each install and upgrade until
                  its plan is approved.
                enum:
                - Automatic
                - Manual
                type: string
              chart:
                description: Chart says where the chart comes from.
                properties:
                  chartPullSecret:
                    description: ChartPullSecret names a Secret with the Helm repository's
                      credentials.
                    properties:
                      name:
                        type: string
                    required:
                    - name
                    type: object
                  git:
                    description: Git is the URL of a git repository.
                    type: string
                  name:
                    description: Name is the chart's name in the Helm repository.
                    type: string
                  path:
                    description: Path is the chart's folder in the git repository.
                    type: string
                  ref:
                    description: |-
                      Ref is a branch, tag, full ref or commit. It defaults to --git-default-ref,
                      or to the repository's HEAD where there is no such ref.
                    type: string
                  repository:
                    description: Repository is the URL of a Helm repository, or an
                      oci:// registry path.
                    type: string
                  secretRef:
                    description: SecretRef names a Secret with the git credentials.
                    properties:
                      name:
                        description: Name is needed unless there is a selector.
                        type: string
                      namespace:
                        description: Namespace defaults to that of the HelmRelease.
                        type: string
                      selector:
                        description: |-
                          Selector, only in dependsOn and in place of a name, stands for all other HelmReleases of
                          the namespace that have these labels. They have to be healthy as well as ready.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                      soak:
                        description: |-
                          Soak, only in dependsOn, is how long the HelmReleases must have been healthy with their
                          present chart and values, such as 30m.
                        type: string
                    type: object
                  semver:
                    description: Semver, in place of ref, follows the highest tag
                      in a range of versions.
                    type: string
                  skipDepUpdate:
                    description: SkipDepUpdate uses only the dependencies that are
                      already in the chart.
                    type: boolean
                  skipDigestCheck:
                    description: |-
                      SkipDigestCheck accepts a packaged chart or dependency whose digest is not the
                      one in the repository's index, or that has data after the end of the archive.
                    type: boolean
                  verify:
                    description: Verify accepts only a signed commit or tag, or a
                      chart with a .prov file.
                    properties:
                      secretRef:
                        description: SecretRef names a Secret whose values are PGP
                          or SSH public keys.
                        properties:
                          name:
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - secretRef
                    type: object
                  version:
                    description: Version is the chart's version, or a range of versions.
                    type: string
                type: object
              crds:
                description: CRDs says what becomes of the chart's crds/ folder. It
                  defaults to Create.
                enum:
                - Skip
                - Create
                - CreateReplace
                type: string
              createNamespace:
                description: CreateNamespace creates the target namespace if it is
                  missing.
                type: boolean
              deletionPolicy:
                description: |-
                  DeletionPolicy says what becomes of the release when the HelmRelease is
                  deleted or names another release. Unset, a deletion uninstalls it and a
                  rename leaves it running.
                enum:
                - Uninstall
                - Orphan
                type: string
              dependsOn:
                description: DependsOn holds an install or upgrade until these HelmReleases
                  are ready.
                items:
                  description: ObjectReference names an object.
                  properties:
                    name:
                      description: Name is needed unless there is a selector.
                      type: string
                    namespace:
                      description: Namespace defaults to that of the HelmRelease.
                      type: string
                    selector:
                      description: |-
                        Selector, only in dependsOn and in place of a name, stands for all other HelmReleases of
                        the namespace that have these labels. They have to be healthy as well as ready.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    soak:
                      description: |-
                        Soak, only in dependsOn, is how long the HelmReleases must have been healthy with their
                        present chart and values, such as 30m.
                      type: string
                  type: object
                type: array
              disableHooks:
                description: DisableHooks skips the chart's hooks in an install, upgrade,
                  rollback and uninstall.
                type: boolean
              disableOpenAPIValidation:
                description: |-
                  DisableOpenAPIValidation skips the check of rendered objects against the
                  cluster's schemas.
                type: boolean
              driftDetection:
                description: DriftDetection says what follows an edit of the release's
                  live objects.
                properties:
                  ignore:
                    description: Ignore lists the fields that others may change.
                    items:
                      description: IgnoreRule exempts fields from drift detection.
                      properties:
                        paths:
                          description: Paths are JSON pointers, such as /spec/replicas.
                            "" is the whole object.
                          items:
                            type: string
                          type: array
                        target:
                          description: Target selects the objects. It defaults to
                            all.
                          properties:
                            annotationSelector:
                              type: string
                            group:
                              type: string
                            kind:
                              type: string
                            labelSelector:
                              type: string
                            name:
                              type: string
                            namespace:
                              type: string
                            version:
                              type: string
                          type: object
                      required:
                      - paths
                      type: object
                    type: array
                  mode:
                    description: Mode defaults to disabled. With warn drift is reported,
                      with enabled repaired.
                    enum:
                    - disabled
                    - warn
                    - enabled
                    type: string
                type: object
              forceUpgrade:
                description: ForceUpgrade replaces objects instead of patching them.
                type: boolean
              health:
                description: Health says whether the condition Healthy follows the
                  release's objects.
                properties:
                  enable:
                    description: |-
                      Enable defaults to --watch-health. It is also on for a HelmRelease that the dependsOn of
                      another selects, or gives a soak.
                    type: boolean
                type: object
              helmVersion:
                description: |-
                  HelmVersion is v3, the default, or v4. With v4 the chart is rendered by Helm 4, applied
                  server-side and waited for by kstatus. A v2 release is reported and left alone.
                enum:
                - v2
                - v3
                - v4
                type: string
              kubeConfig:
                description: |-
                  KubeConfig leads to the cluster that is to have the release and Helm's records of
                  it. It defaults to the operator's own. Charts and values are still read locally.
                properties:
                  secretRef:
                    description: SecretRef names the Secret, in the namespace of the
                      HelmRelease, that has the kubeconfig.
                    properties:
                      key:
                        description: Key defaults to value, or else value.yaml.
                        type: string
                      name:
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                type: object
              maxHistory:
                description: 'MaxHistory is how many revisions to keep: 10 by default,
                  all with 0.'
                type: integer
              postRenderers:
                description: PostRenderers change the rendered objects, in order,
                  before they are applied.
                items:
                  description: PostRenderer is one transformation of the rendered
                    objects.
                  properties:
                    kustomize:
                      description: Kustomize applies patches and image overrides.
                      properties:
                        images:
                          description: Images override the names, tags and digests
                            of container images.
                          items:
                            description: Image overrides one container image.
                            properties:
                              digest:
                                type: string
                              name:
                                description: Name is the image to change, without
                                  its tag.
                                type: string
                              newName:
                                type: string
                              newTag:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        patches:
                          description: Patches are strategic merge or JSON 6902 patches.
                          items:
                            description: Patch is a patch and the objects it applies
                              to.
                            properties:
                              patch:
                                description: Patch is the text of the patch, in YAML
                                  or JSON.
                                type: string
                              target:
                                description: Target selects the objects. A strategic
                                  merge patch may name its own.
                                properties:
                                  annotationSelector:
                                    type: string
                                  group:
                                    type: string
                                  kind:
                                    type: string
                                  labelSelector:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                  version:
                                    type: string
                                type: object
                            required:
                            - patch
                            type: object
                          type: array
                      type: object
                  type: object
                type: array
              recreateImmutable:
                description: |-
                  RecreateImmutable deletes an object whose immutable field changes, and creates it anew.
                  It never applies to an object that may hold data.
                type: boolean
              releaseName:
                description: |-
                  ReleaseName is the name of the Helm release. It defaults to
                  <namespace>-<name>, or to <namespace>-<targetNamespace>-<name> when the
                  two namespaces differ.
                type: string
              resetValues:
                description: ResetValues, when false, makes an upgrade reuse the last
                  release's values.
                type: boolean
              rollback:
                description: Rollback says what follows a failed upgrade.
                properties:
                  disableHooks:
                    description: DisableHooks skips the chart's rollback hooks.
                    type: boolean
                  enable:
                    description: Enable rolls back an upgrade that fails or fails
                      its tests.
                    type: boolean
                  force:
                    description: Force replaces objects instead of patching them.
                    type: boolean
                  maxRetries:
                    description: 'MaxRetries limits those retries: 5 by default, no
                      limit with 0.'
                    format: int64
                    type: integer
                  recreate:
                    description: Recreate deletes the pods of the objects that were
                      rolled back.
                    type: boolean
                  retry:
                    description: Retry tries the upgrade again after a rollback.
                    type: boolean
                  timeout:
                    description: Timeout bounds each wait and each hook, in seconds.
                      It defaults to 300.
                    format: int64
                    type: integer
                  wait:
                    description: Wait holds the rollback open until its objects are
                      ready.
                    type: boolean
                type: object
              rollbackTo:
                description: |-
                  RollbackTo restores one of Helm's revisions. The release stays at it, whatever the chart
                  and values say, until this is removed. `helm-operator rollback` sets it.
                format: int32
                minimum: 1
                type: integer
              serviceAccountName:
                description: |-
                  ServiceAccountName is the account, in the namespace of the HelmRelease, with
                  whose rights the release is made. It defaults to --default-service-account.
                maxLength: 253
                pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$
                type: string
              skipCRDs:
                description: 'SkipCRDs is crds: Skip, whatever that field says.'
                type: boolean
              suspend:
                description: |-
                  Suspend stops installs, upgrades and rollbacks. Deletion still follows
                  deletionPolicy.
                type: boolean
              takeOwnership:
                description: TakeOwnership takes over objects that exist, unless they
                  are another live HelmRelease's.
                type: boolean
              targetNamespace:
                description: |-
                  TargetNamespace holds the release and Helm's records of it. It defaults
                  to the namespace of the HelmRelease.
                type: string
              test:
                description: Test says whether the chart's tests run after an install
                  or upgrade.
                properties:
                  cleanup:
                    description: Cleanup deletes the test objects afterwards. It defaults
                      to true.
                    type: boolean
                  enable:
                    description: Enable runs the tests after each install and upgrade.
                    type: boolean
                  ignoreFailures:
                    description: IgnoreFailures reports a failed test without failing
                      the release.
                    type: boolean
                  timeout:
                    description: Timeout bounds each test, in seconds. It defaults
                      to 300.
                    format: int64
                    type: integer
                type: object
              timeout:
                description: Timeout bounds each wait and each hook, in seconds. It
                  defaults to 300.
                format: int64
                type: integer
              valueFileSecrets:
                description: |-
                  ValueFileSecrets names Secrets with a values.yaml key. They are merged
                  first. Prefer valuesFrom.
                items:
                  description: LocalObjectReference names an object in the namespace
                    of the HelmRelease.
                  properties:
                    name:
                      type: string
                  required:
                  - name
                  type: object
                type: array
              values:
                description: Values override those from every other source.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: ValuesFrom lists sources of values. A later one overrides
                  an earlier one.
                items:
                  description: ValuesFromSource is one source of values. Set exactly
                    one reference.
                  properties:
                    chartFileRef:
                      description: ChartFileRef reads a file that comes with the chart.
                      properties:
                        optional:
                          description: Optional excuses a file that does not exist.
                          type: boolean
                        path:
                          type: string
                      required:
                      - path
                      type: object
                    configMapKeyRef:
                      description: ConfigMapKeyRef reads a key of a ConfigMap.
                      properties:
                        key:
                          description: Key defaults to values.yaml.
                          type: string
                        name:
                          type: string
                        namespace:
                          description: Namespace defaults to that of the HelmRelease.
                          type: string
                        optional:
                          description: Optional excuses an object or key that does
                            not exist.
                          type: boolean
                      required:
                      - name
                      type: object
                    externalSourceRef:
                      description: ExternalSourceRef reads a URL.
                      properties:
                        optional:
                          description: Optional excuses a file that does not exist.
                          type: boolean
                        url:
                          type: string
                      required:
                      - url
                      type: object
                    secretKeyRef:
                      description: SecretKeyRef reads a key of a Secret.
                      properties:
                        key:
                          description: Key defaults to values.yaml.
                          type: string
                        name:
                          type: string
                        namespace:
                          description: Namespace defaults to that of the HelmRelease.
                          type: string
                        optional:
                          description: Optional excuses an object or key that does
                            not exist.
                          type: boolean
                      required:
                      - name
                      type: object
                    targetPath:
                      description: |-
                        TargetPath puts the content at that path as one string, such as
                        auth.password, instead of reading it as YAML.
                      type: string
                  type: object
                type: array
              wait:
                description: |-
                  Wait holds an install or upgrade open until its objects are ready. Unset,
                  it is true if rollback or tests are enabled.
                type: boolean
              windows:
                description: Windows, if there are any, hold each install and upgrade
                  until one is open.
                items:
                  description: Window is a recurring time in which changes may begin.
                  properties:
                    duration:
                      description: Duration is how long it stays open, such as 2h
                        or 90m.
                      type: string
                    schedule:
                      description: Schedule says when it opens, in the five fields
                        of cron.
                      type: string
                    timeZone:
                      description: TimeZone is an IANA name, such as Europe/Oslo.
                        It defaults to UTC.
                      type: string
                  required:
                  - duration
                  - schedule
                  type: object
                type: array
            required:
            - chart
            type: object
          status:
            default:
              observedGeneration: -1
            description: HelmReleaseStatus is what the operator last saw and did.
            properties:
              boundResources:
                description: BoundResources lists the CRDs that the release owns,
                  as plural.group.
                items:
                  type: string
                type: array
              conditions:
                description: Conditions give the outcome of each step.
                items:
                  description: Condition is one aspect of a HelmRelease's state.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: LastUpdateTime is when the status, reason or message
                        last changed.
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      description: Reason is the phase that set the condition, or
                        a more exact cause.
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: ConditionType names a condition.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              lastAttemptedRevision:
                description: LastAttemptedRevision is the commit, or the chart version,
                  last tried.
                type: string
              lastHandledForceAt:
                description: LastHandledForceAt is the last reconcile.fluxcd.io/forceAt
                  that was acted on.
                type: string
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt is the reconcile.fluxcd.io/requestedAt that this
                  status answers.
                type: string
              observedGeneration:
                description: |-
                  ObservedGeneration is the generation that this status describes, whether
                  it succeeded or failed.
                format: int64
                type: integer
              phase:
                description: Phase is the latest step of the release's lifecycle.
                type: string
              plan:
                description: Plan is the change that is being held, if any.
                properties:
                  id:
                    description: ID is what the annotation helm.fluxcd.io/approve
                      must say to approve it.
                    type: string
                  summary:
                    description: Summary counts the objects that would change.
                    type: string
                required:
                - id
                type: object
              releaseCluster:
                description: ReleaseCluster is the id of that release's cluster, unless
                  it is the operator's own.
                type: string
              releaseName:
                description: ReleaseName is the release that is installed, whatever
                  the spec now says.
                type: string
              releaseNamespace:
                description: ReleaseNamespace is the namespace of that release.
                type: string
              releaseStatus:
                description: ReleaseStatus is Helm's status of the latest revision.
                type: string
              renaming:
                description: |-
                  Renaming is the id of a rename that has begun to remove the old release.
                  Until the new one is there, no window or dependency holds it.
                type: string
              revision:
                description: Revision is the commit, or the chart version, that was
                  last released.
                type: string
              rollbackCount:
                description: RollbackCount is how often the current chart and values
                  were rolled back.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
