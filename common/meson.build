# Pure code that the runtime and the command share.
common_sources = files(
  'glob.c',
  'nearest.c',
  'units.c',
)
