# SPDX-License-Identifier: GPL-2.0-only
# For rule_files in prometheus.yml. The rules work with or without `schedmon stat --per-cpu`.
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

      - alert: SchedmonSlowWaits
        expr: instance:schedmon_wait_seconds:p99_5m > 0.02
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'One wait in 100 for a CPU on {{ $labels.instance }} is over {{ $value | humanizeDuration }}'
          description: Run `schedmon top` there, or `schedmon snapshot` and `schedmon why`.

      - alert: SchedmonStall
        expr: increase(instance:schedmon_stalls:total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: 'A thread on {{ $labels.instance }} waited over a second for a CPU'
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
