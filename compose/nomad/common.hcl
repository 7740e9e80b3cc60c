data_dir     = "/home/nomad/data"
enable_debug = true # goroutine dumps

# An internal network has no default route for Nomad to find its address by.
advertise {
  http = "{{ GetInterfaceIP \"eth0\" }}"
  rpc  = "{{ GetInterfaceIP \"eth0\" }}"
  serf = "{{ GetInterfaceIP \"eth0\" }}"
}

# Nothing outside the stack is ever dialled.
disable_update_check = true

consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
