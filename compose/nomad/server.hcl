server {
  enabled          = true
  bootstrap_expect = 3
  num_schedulers   = 2 # the default is one per core, which would move the target's leak limits

  server_join {
    retry_interval = "1s"
  }

  # A silent client is down after 4 to 6 s, so that short faults matter.
  min_heartbeat_ttl      = "2s"
  heartbeat_grace        = "2s"
  failover_heartbeat_ttl = "10s"

  # Every poll reads every job, and finished ones would stay for four hours.
  job_gc_interval  = "20s"
  job_gc_threshold = "1m"
}
