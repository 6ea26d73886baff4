#!/usr/bin/env bash
# Prints the checkout's version as Go names it: the commit's tag, or else a
# pseudo-version, and +dirty if anything differs from the commit.
set -euo pipefail
cd "$(dirname "$0")/.."

commit=$(git rev-parse --verify --quiet HEAD 2>/dev/null) || { echo "this is no git checkout: set VERSION" >&2; exit 1; }
highest_tag() { git -c versionsort.suffix=- tag --list 'v[01].[0-9]*.[0-9]*' --sort=-version:refname "$@" | sed -n 1p; }

version=$(highest_tag --points-at HEAD)
if [ -z "$version" ]; then
  last=$(highest_tag --merged HEAD)
  case $last in
    '') base=v0.0.0- ;;
    *-*) base=$last.0. ;;
    *) base=${last%.*}.$((${last##*.} + 1))-0. ;;
  esac
  version=$base$(TZ=UTC git log -1 --no-show-signature --format=%cd --date=format-local:%Y%m%d%H%M%S)-${commit:0:12}
fi
[ -z "$(git status --porcelain)" ] || version+=+dirty
echo "$version"
