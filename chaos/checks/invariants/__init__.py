"""This package has one check in each file, beside the parts that they are made of."""
