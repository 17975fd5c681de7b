#!/usr/bin/env bash
# Packs a build, unpacks it elsewhere, and uses only what the package holds.
# Usage: debian_package.sh BUILD_DIR
set -euo pipefail
build=$(realpath "$1")
app=local-1798212754468
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT
mkdir "$work/logs"
cp "$(dirname "$0")/data/generated/logs/$app" "$work/logs"
cd "$work"

fail() {
  echo "$*" >&2
  exit 1
}

# Usage: expect TEXT PART...
expect() {
  local part
  for part in "${@:2}"; do
    [[ $1 == *"$part"* ]] || fail "no '$part' in: $1"
  done
}

# What bash offers for the last of these words.
offers() {
  COMP_WORDS=(afterglow "$@") COMP_CWORD=$#
  _afterglow afterglow "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
}

cpack --config "$build/CPackConfig.cmake" -B packed -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd
package=$(echo packed/afterglow_*.deb)
dpkg-deb --raw-extract "$package" root
afterglow=root/usr/bin/afterglow

[[ $(dpkg-deb --show "$package" | tr '\t' ' ') == "$($afterglow --version)" ]] ||
  fail "the package and the program differ in name or version"
expect "$(dpkg-deb --field "$package" Depends)" libleveldb libcurl4 ca-certificates
[[ -f root$(<root/DEBIAN/conffiles) ]] || fail "the conffile is missing"
[[ ! -e root/usr/include ]] || fail "the package holds the library"
expect "$(<root/lib/systemd/system/afterglow.service)" "ExecStart=/usr/bin/afterglow serve"
expect "$(<root/usr/share/doc/afterglow/copyright)" Apache-2.0 "== preact " "== uplot " \
  "== @dagrejs/dagre " "== @dagrejs/graphlib " "Permission is hereby granted"

expect "$(zcat root/usr/share/man/man1/afterglow.1.gz)" ".SS serve" '\fB\-\-port\fR \fIPORT\fR'
expect "$(<root/usr/share/zsh/vendor-completions/_afterglow)" "'serve:" "'*--port=["
# shellcheck source=/dev/null
source root/usr/share/bash-completion/completions/afterglow
[[ $(offers ing) == ingest ]] || fail "a command is not completed"
[[ $(offers serve --scan) == --scan-interval ]] || fail "an option is not completed"
[[ -z $(offers jobs --scan) ]] || fail "another command's option is offered"
[[ -z $(offers jobs --sort -) ]] || fail "options are offered in place of a value"

$afterglow ingest --store store logs
rm -r logs
$afterglow serve --store store --port 0 2>server.log &
server=$!
until url=$(grep -so 'listening on http://.*' server.log); do
  kill -0 "$server" || fail "the server ended: $(<server.log)"
  sleep 0.05
done
url=${url#listening on }
get=(curl --silent --show-error --fail --noproxy '*')
expect "$("${get[@]}" "${url%/}/api/v1/applications")" "\"id\":\"$app\""
expect "$("${get[@]}" "${url%/}/api/v1/applications/$app/jobs/0")" '"status":"SUCCEEDED"'
expect "$("${get[@]}" "$url")" "<script"
