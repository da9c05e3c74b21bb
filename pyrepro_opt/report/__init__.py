"""Reports that say why a program needs the memory, the sync or the time that it does."""
