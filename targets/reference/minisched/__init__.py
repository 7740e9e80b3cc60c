"""A small but real job scheduler, correct by default, with defects that can be switched on."""
