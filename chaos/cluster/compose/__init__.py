"""The Compose runtime puts each node behind a sidecar with nftables and Toxiproxy."""
