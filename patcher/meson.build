# Built on every host, for the command as well as the runtime.
patcher_pure_sources = files(
  'sled_map.c',
)
