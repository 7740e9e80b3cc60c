"""This package applies, proves and undoes each kind of fault."""
