client {
  enabled           = true
  servers           = ["server1", "server2", "server3"]
  network_interface = "eth0"

  # The same capacity on every machine: 20 of the workload's jobs.
  cpu_total_compute = 2000
  memory_total_mb   = 2000

  options = {
    "driver.allowlist"     = "raw_exec"
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
  }
}

plugin "raw_exec" {
  config {
    enabled = true
  }
}
