# gcc looks for its assembler by this name, and for its other programs in the same folder.
executable(
  'as',
  'arm64/dialect.c',
  'listing.c',
  'loops.c',
  'main.c',
  'rewrite.c',
  'x86_64/dialect.c',
  link_with: cli_library,
  include_directories: includes,
  install: true,
  install_dir: get_option('libdir') / 'luge' / 'gcc',
)
