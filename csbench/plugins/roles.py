"""The roles that a method can have."""

# Each is a column of trials.csv, which holds the methods' labels.
ROLES = ("designer", "decoder", "predictor")
# The config keys, and the packages, that hold the methods of each role.
ROLE_KEYS = tuple(f"{role}s" for role in ROLES)
