# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the scripts that fetch, build and boot guests have in common.

top=$(realpath "${BASH_SOURCE[0]%/*}/../..")
# shellcheck disable=SC2034
vm=$top/selftests/vm
cache=$(realpath -m "${SCHEDMON_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/schedmon}")
PATH=$PATH:/usr/sbin:/sbin

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# A short name for standard input, so that a cached thing is made again when its recipe changes.
digest() {
	sha256sum | cut -c 1-8
}

# cached NAME FUNCTION [ARG...]: sees to it that $cache/NAME exists. FUNCTION runs in an empty
# folder, which gets that name only once it is complete. Concurrent callers wait for the first.
cached() {
	local dir=$cache/$1

	shift
	[ ! -d "$dir" ] || return 0
	mkdir -p "${dir%/*}"
	(
		flock 9
		[ ! -d "$dir" ] || exit 0
		rm -rf "$dir.part"
		mkdir "$dir.part"
		cd "$dir.part" || exit
		"$@" >&2
		mv "$dir.part" "$dir"
	) 9>"$dir.lock"
}

# mirror LABEL DEFAULT: where this machine's apt finds the archive with that label.
mirror() {
	local uri

	# shellcheck disable=SC2016
	uri=$(apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p)
	echo "${uri:-$2}"
}

# apt_sources SUITE: a sources.list for a Debian release, or for a release and its backports.
apt_sources() {
	local deb='deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
	local release=${1%-backports} main

	main=$(mirror Debian http://deb.debian.org/debian)
	echo "$deb $main $release main"
	echo "$deb $(mirror Debian-Security http://deb.debian.org/debian-security)" \
		"$release-security main"
	[ "$1" = "$release" ] || echo "$deb $main $1 main"
}

# apt_open SUITE ARCH: points apt at a state of its own in ./apt, where nothing is installed.
# That needs no privilege, and leaves the machine's packages alone.
apt_open() {
	local dir=$PWD/apt

	unset APT_CONFIG
	mkdir -p "$dir"/{lists/partial,archives/partial,empty}
	apt_sources "$1" >"$dir/sources.list"
	cat >"$dir/config" <<-END
		Dir::State "$dir";
		Dir::State::status "/dev/null";
		Dir::Cache "$dir";
		Dir::Etc::SourceList "$dir/sources.list";
		Dir::Etc::SourceParts "$dir/empty";
		Dir::Etc::PreferencesParts "$dir/empty";
		APT::Architecture "$2";
		APT::Architectures { "$2"; "amd64"; };
		APT::Default-Release "$([[ $1 != *-backports ]] || echo "$1")";
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
	END
	export APT_CONFIG=$dir/config
	apt-get -qq -o Dir::Cache::pkgcache=pkgcache.bin --error-on=any update
}

# unpack_downloads DIR: runs none of the packages' scripts.
unpack_downloads() {
	local deb dir

	for dir in bin sbin lib lib64; do
		mkdir -p "$1/usr/$dir"
		ln -sfT "usr/$dir" "$1/$dir"
	done
	for deb in apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$1"
		rm "$deb"
	done
}

# apt_unpack DIR PACKAGE...: just these packages.
apt_unpack() {
	(cd apt/archives && apt-get -qq download "${@:2}")
	unpack_downloads "$1"
}

# apt_unpack_root DIR PACKAGE...: a root in which these packages and shell scripts can run.
apt_unpack_root() {
	apt-get -qq --download-only install "${@:2}" usr-is-merged base-files base-passwd bash \
		coreutils dash diffutils findutils grep gzip libc-bin mawk mount sed tar util-linux
	unpack_downloads "$1"
	ln -s mawk "$1/usr/bin/awk"
	cp "$1/usr/share/base-passwd/passwd.master" "$1/etc/passwd"
	cp "$1/usr/share/base-passwd/group.master" "$1/etc/group"
}

apt_close() {
	unset APT_CONFIG
	rm -rf apt
}
