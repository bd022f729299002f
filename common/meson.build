# Pure code that the runtime and the command share.
common_sources = files(
  'glob.c',
  'nearest.c',
  'rust/legacy.c',
  'rust/parser.c',
  'rust/punycode.c',
  'rust/v0.c',
  'units.c',
)
