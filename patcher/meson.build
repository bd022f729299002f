# Built on every host, for the command as well as the runtime.
patcher_pure_sources = files(
  'binary.c',
  'elf.c',
  'macho.c',
  'sled_map.c',
)
