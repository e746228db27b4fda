import os

# The peers parse their files on every run, so kgml must too.
os.environ["KGML_CACHE_GB"] = "0"
