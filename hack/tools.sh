#!/usr/bin/env bash
# Puts the named programs, at pinned versions, into .cache/bin.
# Usage: hack/tools.sh cluster | helm | helm4 | flux | openssh | prometheus | chromium | golangci-lint | controller-gen | apidiff ...
set -euo pipefail

KUBERNETES=1.34.3
ETCD=3.4.16
HELM=3.19.0
HELM4=4.2.0
FLUX=2.8.8
OPENSSH=10.5p1
PROMETHEUS=2.42.0
GOLANGCI_LINT=2.12.2
CONTROLLER_GEN=0.22.0
APIDIFF=0.0.0-20261211212107-2c960c75c82f
SETUP_ENVTEST=0.25.3
ENVTEST_KUBERNETES=1.34.1

cache=$(cd "$(dirname "$0")/.." && pwd)/.cache
mkdir -p "$cache/bin"

has_micromamba() { command -v micromamba >/dev/null; }

# link DIR PROGRAM... exposes programs from DIR.
link() {
  local dir=$1 program
  shift
  for program; do
    [ -x "$dir/$program" ] || { echo "$dir has no $program" >&2; exit 1; }
    ln -sfn "$(cd "$dir" && pwd)/$program" "$cache/bin/$program"
  done
}

# from_conda NAME PACKAGE... installs once into a folder whose name holds the pins.
from_conda() {
  local prefix=$cache/$1
  shift
  [ ! -e "$prefix/.complete" ] || return 0
  echo "installing $* from conda-forge" >&2
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  touch "$prefix/.complete"
}

# from_go PROGRAM PACKAGE VERSION builds a program once and exposes it.
from_go() {
  local dir=$cache/$1-$3
  if [ ! -x "$dir/$1" ]; then
    echo "building $1 $3" >&2
    GOBIN=$dir go install "$2@v$3"
  fi
  link "$dir" "$1"
}

# from_either PROGRAM VERSION CONDA_PACKAGE GO_PACKAGE prefers the prebuilt one.
from_either() {
  if has_micromamba; then
    from_conda "conda-$1-$2" "$3=$2"
    link "$cache/conda-$1-$2/bin" "$1"
  else
    from_go "$1" "$4" "$2"
  fi
}

cluster() {
  local dir
  if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
    dir=$KUBEBUILDER_ASSETS
  elif has_micromamba; then
    local name=conda-kubernetes-$KUBERNETES-etcd-$ETCD
    from_conda "$name" "kubernetes-server=$KUBERNETES" "kubernetes-client=$KUBERNETES" "etcd=$ETCD"
    dir=$cache/$name/bin
  else
    from_go setup-envtest sigs.k8s.io/controller-runtime/tools/setup-envtest "$SETUP_ENVTEST"
    dir=$("$cache/bin/setup-envtest" use "$ENVTEST_KUBERNETES" --bin-dir "$cache/envtest" -p path)
  fi
  link "$dir" etcd kube-apiserver kubectl
}

# helm4 is only there to read what the operator stores.
helm4() {
  local program=$cache/conda-helm-$HELM4/bin/helm
  if has_micromamba; then
    from_conda "conda-helm-$HELM4" "kubernetes-helm=$HELM4"
  else
    program=$cache/helm-$HELM4/helm
    [ -x "$program" ] || GOBIN=$cache/helm-$HELM4 go install "helm.sh/helm/v4/cmd/helm@v$HELM4"
  fi
  ln -sfn "$program" "$cache/bin/helm4"
}

# The flux CLI also carries Flux's CRDs. Its Go module lacks those, so it cannot be built here.
flux() {
  local found
  if has_micromamba; then
    from_conda "conda-flux-$FLUX" "flux=$FLUX"
    link "$cache/conda-flux-$FLUX/bin" flux
    return
  fi
  found=$(type -P flux) || { echo "this needs the flux CLI $FLUX: install micromamba, or put flux on the PATH" >&2; exit 1; }
  [ "$found" -ef "$cache/bin/flux" ] || link "$(dirname "$found")" flux
}

openssh() {
  if has_micromamba; then
    from_conda "conda-openssh-$OPENSSH" "openssh=$OPENSSH"
    link "$cache/conda-openssh-$OPENSSH/bin" sshd ssh-keygen
  else
    if [ ! -x /usr/sbin/sshd ]; then
      [ "$(id -u)" = 0 ] || { echo "the tests need sshd: install micromamba, or your system's OpenSSH server" >&2; exit 1; }
      apt-get update >&2
      apt-get install --yes --no-install-recommends openssh-server >&2
    fi
    link /usr/sbin sshd
    link /usr/bin ssh-keygen
  fi
  # Only as root, sshd insists on an account and an empty folder to drop into.
  if [ "$(id -u)" = 0 ]; then
    id sshd >/dev/null 2>&1 || useradd --system --no-create-home --shell /usr/sbin/nologin sshd
    mkdir -p /var/empty /run/sshd
  fi
}

# from_debian DIR PACKAGE VERSION unpacks a package, since installing it would start
# its service. It fails where apt has no build of that upstream version.
from_debian() {
  local dir=$1 build
  [ ! -e "$dir/.complete" ] || return 0
  command -v apt-get >/dev/null || return 1
  [ "$(id -u)" != 0 ] || apt-get update >&2
  build=$(apt-cache madison "$2" | awk -v pin="$3" 'index($3, pin) == 1 && !seen++ { print $3 }')
  [ -n "$build" ] || return 1
  echo "unpacking $2 $build from Debian" >&2
  rm -rf "$dir"
  mkdir "$dir"
  (cd "$dir" && apt-get download "$2=$build" >&2 && dpkg-deb --extract ./*.deb . && rm ./*.deb && touch .complete)
}

# conda-forge's package lacks promtool.
prometheus() {
  local dir=$cache/debian-prometheus-$PROMETHEUS program found
  if from_debian "$dir" prometheus "$PROMETHEUS"; then
    link "$dir/usr/bin" prometheus promtool
    return
  fi
  for program in prometheus promtool; do
    found=$(type -P "$program") || { echo "the tests need $program $PROMETHEUS or later: put it on the PATH" >&2; exit 1; }
    [ "$found" -ef "$cache/bin/$program" ] || link "$(dirname "$found")" "$program"
  done
}

# A browser needs many of the system's libraries, so it is installed and not unpacked. Debian keeps only its latest version.
chromium() {
  local found
  found=$(PATH=${PATH//$cache\/bin/} type -P chromium chromium-browser google-chrome | head -n 1) || true
  if [ -z "$found" ]; then
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || { echo "the tests need Chromium: put chromium or google-chrome on the PATH" >&2; exit 1; }
    apt-get update >&2
    apt-get install --yes --no-install-recommends chromium fonts-dejavu-core >&2
    found=/usr/bin/chromium
  fi
  ln -sfn "$found" "$cache/bin/chromium"
}

for tool; do
  case $tool in
    cluster) cluster ;;
    openssh) openssh ;;
    prometheus) prometheus ;;
    chromium) chromium ;;
    helm) from_either helm "$HELM" kubernetes-helm helm.sh/helm/v3/cmd/helm ;;
    helm4) helm4 ;;
    flux) flux ;;
    golangci-lint) from_either golangci-lint "$GOLANGCI_LINT" golangci-lint github.com/golangci/golangci-lint/v2/cmd/golangci-lint ;;
    controller-gen) from_go controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen "$CONTROLLER_GEN" ;;
    apidiff) from_go apidiff golang.org/x/exp/cmd/apidiff "$APIDIFF" ;;
    *) echo "unknown tool: $tool" >&2; exit 2 ;;
  esac
done
