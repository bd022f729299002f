# Built on every host, for the command as well as the runtime.
patcher_pure_sources = files(
  'binary/binary.c',
  'binary/elf.c',
  'binary/macho.c',
  'binary/parser.c',
  'binary/sled_map.c',
)

# For the process that they run in.
patcher_includes = [common_includes, include_directories('encode' / host_cpu)]
patcher_sources = files(
  'image/image_file.c',
  'image' / host_os / 'image_file.c',
  'image' / host_os / 'images.c',
  'sites/providers.c',
  'sites/xray_map.c',
  'write/island.c',
  'write/patch.c',
  'write' / host_os / 'code.c',
)
if host_os == 'linux'
  patcher_sources += files('image/linux/mapping.c')
else
  patcher_sources += files('write/darwin/in_place.c', 'write/darwin/other_threads.c')
endif
