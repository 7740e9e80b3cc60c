"""The Compose runtime: each node behind a sidecar with nftables and Toxiproxy."""
