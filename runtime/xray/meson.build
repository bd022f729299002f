xray_option_sources = files('options.c')

runtime_sources += xray_option_sources + files(
  'basic.c',
  'cycle.c',
  'fdr.c',
  'file.c',
  'handlers.c',
  'inspect.c',
  'lanes.c',
  'life.c',
  'log.c',
  'message.c',
  'objects.c',
  'patching.c',
  'profiling.c',
  'settings.c',
  'shared_library.c',
)

event_sources += files('event/basic.c', 'event/fdr.c', 'event/lane.c', 'event/profiling.c')
