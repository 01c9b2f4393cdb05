# SPDX-License-Identifier: GPL-2.0-only
# For `promtool test rules`. Each alert has a machine or service that must raise it, and one that must not.
rule_files:
  - ../../contrib/prometheus/schedmon.rules.yml
evaluation_interval: 1m

tests:
  - name: the percentile of a fleet
    interval: 1m
    input_series:
      # Two of each 100 waits on "slow" are between 32 and 64 ms, and its two CPUs are apart.
      - {series: 'schedmon_wait_seconds_bucket{instance="slow",cpu="0",le="0.001"}', values: 0+50x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="slow",cpu="0",le="0.032"}', values: 0+50x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="slow",cpu="0",le="0.064"}', values: 0+50x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="slow",cpu="0",le="+Inf"}', values: 0+50x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="slow",cpu="1",le="0.001"}', values: 0+48x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="slow",cpu="1",le="0.032"}', values: 0+48x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="slow",cpu="1",le="0.064"}', values: 0+50x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="slow",cpu="1",le="+Inf"}', values: 0+50x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="fine",le="0.001"}', values: 0+900x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="fine",le="0.032"}', values: 0+900x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="fine",le="0.064"}', values: 0+900x30}
      - {series: 'schedmon_wait_seconds_bucket{instance="fine",le="+Inf"}', values: 0+900x30}
    promql_expr_test:
      - expr: fleet:schedmon_wait_seconds:p99_5m < bool 0.001
        eval_time: 20m
        exp_samples: [{labels: '{}', value: 1}]

  - name: services
    interval: 1m
    input_series:
      - {series: 'schedmon_cgroup_seconds_total{instance="a",cgroup="/web",reason="running"}', values: 0+10x30}
      - {series: 'schedmon_cgroup_seconds_total{instance="a",cgroup="/web",reason="quota"}', values: 0+0.5x30}
      - {series: 'schedmon_cgroup_delayed_seconds_total{instance="a",cgroup="/web"}', values: 0+5x30}
      - {series: 'schedmon_cgroup_blame_seconds_total{instance="a",cgroup="/web",culprit="/web"}', values: 0+1x30}
      - {series: 'schedmon_cgroup_blame_seconds_total{instance="a",cgroup="/web",culprit="/hog"}', values: 0+5x30}
      - {series: 'schedmon_cgroup_stalls_total{instance="a",cgroup="/web"}', values: 7+0x30}
      - {series: 'schedmon_cgroup_seconds_total{instance="a",cgroup="/db.service",unit="db.service",reason="running"}', values: 0+10x30}
      - {series: 'schedmon_cgroup_seconds_total{instance="a",cgroup="/db.service",unit="db.service",reason="quota"}', values: 0+4x30}
      - {series: 'schedmon_cgroup_delayed_seconds_total{instance="a",cgroup="/db.service",unit="db.service"}', values: 0+0.5x30}
      - {series: 'schedmon_cgroup_stalls_total{instance="a",cgroup="/db.service",unit="db.service"}', values: 0+0x9 1+0x20}
      - {series: 'schedmon_cgroup_seconds_total{instance="a",cgroup="/dormant",reason="running"}', values: 0+0.001x30}
      - {series: 'schedmon_cgroup_seconds_total{instance="a",cgroup="/dormant",reason="quota"}', values: 0+0.02x30}
      - {series: 'schedmon_cgroup_delayed_seconds_total{instance="a",cgroup="/dormant"}', values: 0+0.02x30}
    alert_rule_test:
      - {eval_time: 5m, alertname: SchedmonSlowWaits}
      - eval_time: 20m
        alertname: SchedmonSlowWaits
        exp_alerts:
          - exp_labels: {instance: a, cgroup: /web, severity: warning}
            exp_annotations:
              summary: Slow waits for a CPU hold /web on a for 50% of the time that it runs
              description: It waits most behind /hog. Run `schedmon top --by cgroup` there.
      - eval_time: 20m
        alertname: SchedmonThrottled
        exp_alerts:
          - exp_labels: {instance: a, cgroup: /db.service, unit: db.service, severity: warning}
            exp_annotations:
              summary: A CPU quota holds db.service on a for 40% of the time that it runs
              description: Run `schedmon snapshot` there, and `schedmon why --cgroup` with this cgroup.
      - {eval_time: 2m, alertname: SchedmonStall}
      - eval_time: 11m
        alertname: SchedmonStall
        exp_alerts:
          - exp_labels: {instance: a, cgroup: /db.service, unit: db.service, severity: warning}
            exp_annotations:
              summary: A thread of db.service on a waited over a second for a CPU
              description: If schedmon-watch runs there, its journal says why.
      - {eval_time: 20m, alertname: SchedmonStall}

  - name: the health of schedmon itself
    interval: 1m
    input_series:
      - {series: 'schedmon_probe_seconds_total{instance="bad",probe="switch"}', values: 0+1.2x30}
      - {series: 'schedmon_probe_seconds_total{instance="bad",probe="waking"}', values: 0+1.2x30}
      - {series: 'schedmon_probe_seconds_total{instance="good",probe="switch"}', values: 0+2.4x30}
      - {series: 'schedmon_cpus{instance="bad"}', values: 2+0x30}
      - {series: 'schedmon_cpus{instance="good"}', values: 64+0x30}
      - {series: 'schedmon_enabled{instance="bad"}', values: 0+0x30}
      - {series: 'schedmon_enabled{instance="good"}', values: 1+0x30}
      - {series: 'schedmon_unknown_waits_total{instance="bad"}', values: 0+100x30}
      - {series: 'schedmon_unknown_waits_total{instance="good"}', values: 0+1x30}
      - {series: 'schedmon_wait_seconds_count{instance="bad"}', values: 0+1000x30}
      - {series: 'schedmon_wait_seconds_count{instance="good"}', values: 0+1000x30}
      - {series: 'node_textfile_mtime_seconds{instance="bad",file="/x/schedmon.prom"}', values: 0+0x30}
      - {series: 'node_textfile_mtime_seconds{instance="good",file="/x/schedmon.prom"}', values: 0+60x30}
      - {series: 'node_textfile_mtime_seconds{instance="good",file="/x/apt.prom"}', values: 0+0x30}
    alert_rule_test:
      - eval_time: 25m
        alertname: SchedmonCostly
        exp_alerts:
          - exp_labels: {instance: bad, severity: info}
            exp_annotations:
              summary: schedmon's probes take 2% of the CPU time of bad
              description: '`schedmon config` can set a budget.'
      - eval_time: 25m
        alertname: SchedmonWaitsUnmeasured
        exp_alerts:
          - exp_labels: {instance: bad, severity: info}
            exp_annotations:
              summary: The histogram of bad leaves out many waits
              description: Raise the module's max_tasks or budget_ppm.
      - eval_time: 25m
        alertname: SchedmonDisabled
        exp_alerts:
          - exp_labels: {instance: bad, severity: info}
            exp_annotations:
              summary: schedmon is not recording on bad
              description: Run `schedmon config --enable` there.
      - eval_time: 25m
        alertname: SchedmonStale
        exp_alerts:
          - exp_labels: {instance: bad, file: /x/schedmon.prom, severity: warning}
            exp_annotations:
              summary: schedmon's metrics on bad are no longer updated
              description: See `systemctl status schedmon-prometheus` there.
