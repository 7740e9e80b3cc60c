"""Steps and soaks turned into a seeded timeline."""
