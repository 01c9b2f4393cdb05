# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# nginx and wrk in a guest, over loopback.

# nginx_start ROOT: as `selftests/vm/root nginx` prints it. Sets nginx_load, a command that prints
# wrk's report. That is stopped early, since a second of it is a billion instructions.
nginx_start() {
	mount --rbind /dev "$1/dev"
	mount -t tmpfs tmp "$1/tmp"
	mkdir -p "$1/var/lib/nginx" "$1/var/log/nginx"
	cat >"$1/tmp/nginx.conf" <<-END
		daemon off;
		master_process off;
		pid /tmp/nginx.pid;
		events {}
		http {
			access_log off;
			server { listen 127.0.0.1:8080; return 200 "hello"; }
		}
	END
	chroot "$1" nginx -c /tmp/nginx.conf &
	nginx_load="timeout -s INT 0.5 chroot $1 wrk -t 1 -c 8 http://127.0.0.1:8080/ || true"
	until [ -s "$1/tmp/nginx.pid" ] && sh -c "$nginx_load" 2>&1 | grep -q '[1-9].* requests in'; do
		kill -0 $!
		sleep 1
	done
}
