# What the runtime and the command share. It needs only libc, and never allocates.
common_sources = files(
  'channel.c',
  'glob.c',
  'live_block.c',
  'name_lock.c',
  'nearest.c',
  'pack/pack.c',
  'pack/packed.c',
  'pack/runs.c',
  'pack/unpack.c',
  'rust/demangle.c',
  'rust/legacy.c',
  'rust/parser.c',
  'rust/punycode.c',
  'rust/v0.c',
  'new_trace.c',
  'options.c',
  'options_parse.c',
  'options_text.c',
  'run_state.c',
  'trace_names.c',
  'typography.c',
  'units.c',
  host_os / 'channel.c',
  host_os / 'clock.c',
  host_os / 'writer_probe.c',
)

# For page_port.h.
common_includes = include_directories(host_os == 'darwin' ? host_os / host_cpu : host_os)
