runtime_sources += files(
  'handlers.c',
  'log.c',
  'message.c',
  'objects.c',
  'patching.c',
  'shared_library.c',
)
