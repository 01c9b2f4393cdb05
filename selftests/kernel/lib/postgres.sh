# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# PostgreSQL in a guest, with its WAL on /dev/nullb0. It listens on a Unix socket alone.

# pg PROGRAM [ARG...]: one of the server's or the client's.
pg() {
	pg_program=$1
	shift
	LC_ALL=C PGHOST=/tmp PGUSER=postgres \
		chroot --userspec=65534:65534 "$pg_root" "/pg/$pg_program" "$@"
}

# postgres_start ROOT: as selftests/vm/postgres-root prints it.
postgres_start() {
	pg_root=$1
	mount --rbind /dev "$pg_root/dev"
	mount -t tmpfs tmp "$pg_root/tmp"
	cp -r "$pg_root/cluster" "$pg_root/tmp/data"
	chroot "$pg_root" mkfs.ext4 -q -E nodiscard,lazy_itable_init=0 /dev/nullb0 128M
	mv "$pg_root/tmp/data/pg_wal" /tmp/pg_wal
	mkdir "$pg_root/tmp/data/pg_wal"
	modprobe -a crc32c_generic ext4
	mount -t ext4 /dev/nullb0 "$pg_root/tmp/data/pg_wal"
	mv /tmp/pg_wal/* "$pg_root/tmp/data/pg_wal"
	chown -R 65534:65534 "$pg_root/tmp/data"
	chmod 700 "$pg_root/tmp/data"
	sync
	pg pg_ctl -s -t 100000 -D /tmp/data -l /tmp/log start -o "-c listen_addresses= -k /tmp \
		-c shared_buffers=16MB -c track_wal_io_timing=on -c autovacuum=off -c jit=off"
	pg pgbench -q -i -I dt 2>/dev/null
	# pgbench's own tables and transaction, with a hundredth of the accounts.
	sql "INSERT INTO pgbench_branches VALUES (1, 0);
	     INSERT INTO pgbench_tellers SELECT n, 1, 0 FROM generate_series(1, 10) n;
	     INSERT INTO pgbench_accounts SELECT 100 * n, 1, 0 FROM generate_series(1, 1000) n"
	pg pgbench -q -i -I p 2>/dev/null
}

sql() {
	pg psql -qAtX -c "$1"
}

# postgres_load TRANSACTIONS [OPTION...]: for each of four clients.
postgres_load() {
	pg pgbench -n -M prepared -c 4 -t "$@"
}
