import os

# A test compiles for real, and leaves nothing in the user's cache, unless it asks for one.
os.environ["TENSORMORPH_CACHE_MB"] = "0"
