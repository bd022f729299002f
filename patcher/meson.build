# Built on every host, for the command as well as the runtime.
patcher_pure_sources = files(
  'binary/binary.c',
  'binary/elf.c',
  'binary/macho.c',
  'binary/parser.c',
  'binary/sled_map.c',
)

# Mach-O alone has coalesced rows, so of the runtimes only Darwin's takes this.
coalesced_sources = files('binary/coalesced.c')

# For the process that they run in.
patcher_includes = [common_includes, include_directories('encode' / host_cpu)]
patcher_sources = files(
  'image/image_file.c',
  'image' / host_os / 'image_file.c',
  'image' / host_os / 'images.c',
  'sites/plan.c',
  'sites/providers.c',
  'sites/xray_map.c',
  'write/island.c',
  'write/patch.c',
  'write' / host_os / 'code.c',
)
if host_os == 'linux'
  patcher_sources += files('image/linux/mapping.c', 'write/linux/guarded_pages.c')
else
  patcher_sources += coalesced_sources + files('image/darwin/sled_map.c')
  patcher_sources += files('write/darwin/in_place.c', 'write/darwin/other_threads.c')
endif
