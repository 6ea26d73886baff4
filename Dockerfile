# The build image needs Go, a shell and CA certificates. The runtime image needs nothing.
ARG BUILD_IMAGE=golang:1.26
ARG RUNTIME_IMAGE=scratch

# Go cross-compiles, so no platform needs emulation.
FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download

# /root is the user's home, because Flux v1's users mount .ssh and .netrc there.
# Without the time zones, a template's dateInZone would silently give UTC.
RUN mkdir -p /rootfs/etc/ssl/certs /rootfs/usr/local/bin /rootfs/usr/share/helm-operator /rootfs/root /rootfs/var \
 && mkdir -m 1777 /rootfs/tmp /rootfs/var/tmp \
 && cp /etc/ssl/certs/ca-certificates.crt /rootfs/etc/ssl/certs/ \
 && cp "$(go env GOROOT)/lib/time/zoneinfo.zip" /rootfs/usr/share/helm-operator/ \
 && echo 'helm-operator:x:65532:65532::/root:/sbin/nologin' > /rootfs/etc/passwd \
 && echo 'helm-operator:x:65532:' > /rootfs/etc/group
COPY LICENSE /rootfs/usr/share/helm-operator/

COPY cmd cmd
COPY deploy/crds.go deploy/crds.yaml deploy/
COPY internal internal
COPY pkg pkg
ARG TARGETOS
ARG TARGETARCH
ARG VERSION
# hack/dist.sh has the same flags, so the two can share a build cache.
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -tags=kustomize_disable_go_plugin_support -trimpath -ldflags="-s -w -X main.version=$VERSION" -o /rootfs/usr/local/bin/helm-operator ./cmd/helm-operator

FROM $RUNTIME_IMAGE
ARG VERSION
LABEL org.opencontainers.image.title=helm-operator \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /rootfs/ /
ENV PATH=/usr/local/bin HOME=/root ZONEINFO=/usr/share/helm-operator/zoneinfo.zip
# A number, since the kubelet cannot check runAsNonRoot against a name.
USER 65532:65532
EXPOSE 3030
ENTRYPOINT ["/usr/local/bin/helm-operator"]
