# shellcheck shell=bash
# expect WHAT WANT GOT ends the script that sources this unless the two are equal.
expect() {
  [ "$2" = "$3" ] || { printf 'FAIL %s: got "%s", want "%s"\n' "$1" "$3" "$2" >&2; exit 1; }
  echo "ok   $1"
}
