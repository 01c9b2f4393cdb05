# SPDX-License-Identifier: GPL-2.0-only
# For rule_files in prometheus.yml. The rules for services need `schedmon stat --by cgroup`.
groups:
  - name: schedmon
    rules:
      - record: instance_le:schedmon_wait_seconds_bucket:rate5m
        expr: sum without (cpu) (rate(schedmon_wait_seconds_bucket[5m]))

      - record: instance:schedmon_wait_seconds:p99_5m
        expr: histogram_quantile(0.99, instance_le:schedmon_wait_seconds_bucket:rate5m)

      # Percentiles cannot be averaged: sum the buckets first.
      - record: fleet:schedmon_wait_seconds:p99_5m
        expr: histogram_quantile(0.99, sum by (le) (instance_le:schedmon_wait_seconds_bucket:rate5m))

      # Waits of over a second. increase() only estimates, so the subtraction comes before it.
      - record: instance:schedmon_stalls:total
        expr: >
          sum without (cpu) (schedmon_wait_seconds_count)
            - sum without (cpu, le) (schedmon_wait_seconds_bucket{le="1.073741824"})

      # Each of these four is in threads: seconds of their time in each second.
      - record: cgroup:schedmon_running:rate5m
        expr: sum without (reason) (rate(schedmon_cgroup_seconds_total{reason="running"}[5m]))

      - record: cgroup:schedmon_quota:rate5m
        expr: sum without (reason) (rate(schedmon_cgroup_seconds_total{reason="quota"}[5m]))

      - record: cgroup:schedmon_delayed:rate5m
        expr: rate(schedmon_cgroup_delayed_seconds_total[5m])

      - record: cgroup_culprit:schedmon_blame:rate5m
        expr: rate(schedmon_cgroup_blame_seconds_total[5m])

      # The second condition, half a second in five minutes, spares a service that hardly runs.
      - alert: SchedmonThrottled
        expr: >
          cgroup:schedmon_quota:rate5m / cgroup:schedmon_running:rate5m > 0.1
            and cgroup:schedmon_quota:rate5m > 0.5 / 300
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            A CPU quota holds {{ or $labels.unit $labels.cgroup }} on {{ $labels.instance }}
            for {{ $value | humanizePercentage }} of the time that it runs
          description: Run `schedmon snapshot` there, and `schedmon why --cgroup` with this cgroup.

      - alert: SchedmonSlowWaits
        expr: >
          cgroup:schedmon_delayed:rate5m{cgroup!="/"} / cgroup:schedmon_running:rate5m > 0.1
            and cgroup:schedmon_delayed:rate5m > 0.5 / 300
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            Slow waits for a CPU hold {{ or $labels.unit $labels.cgroup }} on {{ $labels.instance }}
            for {{ $value | humanizePercentage }} of the time that it runs
          description: >-
            {{ range printf "topk(1, cgroup_culprit:schedmon_blame:rate5m{instance=%q,cgroup=%q})"
            $labels.instance $labels.cgroup | query }}It waits most behind {{ .Labels.culprit }}.
            {{ end }}Run `schedmon top --by cgroup` there.

      - alert: SchedmonStall
        expr: increase(schedmon_cgroup_stalls_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: >-
            A thread of {{ or $labels.unit $labels.cgroup }} on {{ $labels.instance }}
            waited over a second for a CPU
          description: If schedmon-watch runs there, its journal says why.

      - alert: SchedmonCostly
        expr: sum without (cpu, probe) (rate(schedmon_probe_seconds_total[5m])) / schedmon_cpus > 0.01
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "schedmon's probes take {{ $value | humanizePercentage }} of the CPU time of {{ $labels.instance }}"
          description: '`schedmon config` can set a budget.'

      - alert: SchedmonWaitsUnmeasured
        expr: >
          sum without (cpu) (rate(schedmon_unknown_waits_total[5m]))
            > 0.05 * sum without (cpu) (rate(schedmon_wait_seconds_count[5m]))
        for: 15m
        labels:
          severity: info
        annotations:
          summary: 'The histogram of {{ $labels.instance }} leaves out many waits'
          description: Raise the module's max_tasks or budget_ppm.

      - alert: SchedmonDisabled
        expr: schedmon_enabled == 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: 'schedmon is not recording on {{ $labels.instance }}'
          description: Run `schedmon config --enable` there.

      - alert: SchedmonStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?schedmon\\.prom"} > 300
        labels:
          severity: warning
        annotations:
          summary: "schedmon's metrics on {{ $labels.instance }} are no longer updated"
          description: See `systemctl status schedmon-prometheus` there.
