"""Reading files, writing them whole, the cache, and progress bars."""
