#!/bin/sh
# need.sh PACKAGE COMMAND...: installs a Debian package unless one of the commands is there.
set -eu
package=$1
shift
for command in "$@"; do
	if [ -n "$command" ] && command -v "$command" >/dev/null; then exit 0; fi
done

as_root=
[ "$(id -u)" = 0 ] || as_root="sudo -n"
if ! command -v apt-get >/dev/null || ! $as_root true 2>/dev/null; then
	echo "The tests need $package, and this user cannot install it." >&2
	echo "Install it (on Debian: sudo apt-get install $package), then run make again." >&2
	exit 1
fi
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$package"
