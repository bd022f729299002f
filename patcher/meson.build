# Built on every host, for the command as well as the runtime.
patcher_pure_sources = files(
  'binary.c',
  'elf.c',
  'macho.c',
  'sled_map.c',
)

# For the process that they run in.
patcher_includes = include_directories(host_cpu)
patcher_sources = files('image_file.c', 'island.c', 'patch.c')
subdir(host_os)
