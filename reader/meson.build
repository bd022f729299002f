# Reads traces, for the command. It is not installed, and neither prints nor exits.
# The folders are its layers, from the lowest up.
reader_sources = files(
  'base/error.c',
  'base/files.c',
  'base/hash_map.c',
  'base/pool.c',
  'base/quantity.c',
  'base/scratch.c',
  'base/trap.c',
  'symbols/binary_file.c',
  'symbols/debug_places.c',
  'symbols/demangle.c',
  'index/block_end.c',
  'index/chunk_search.c',
  'index/chunks.c',
  'index/clock_fit.c',
  'index/clocks.c',
  'index/debug_file.c',
  'index/file_access.c',
  'index/fragments.c',
  'index/functions.c',
  'index/ids.c',
  'index/lines.c',
  'index/live.c',
  'index/live_copy.c',
  'index/live_rings.c',
  'index/llvm_ids.c',
  'index/llvm_log.c',
  'index/llvm_profile.c',
  'index/loader.c',
  'index/missing.c',
  'index/names.c',
  'index/open.c',
  'index/processes.c',
  'index/scan.c',
  'index/slow_list.c',
  'index/stream.c',
  'index/torn.c',
  'index/writer.c',
  'blocks/cursor.c',
  'calls/builder.c',
  'calls/calls.c',
  'calls/coarse.c',
  'calls/fast_path.c',
  'calls/fiber_switch.c',
  'calls/filter.c',
  'calls/frames.c',
  'calls/profile.c',
  'calls/stack.c',
  'calls/suspended.c',
  'calls/walk.c',
  'calls/walker.c',
  'calls/workers.c',
  'queries/empty.c',
  'queries/event_count.c',
  'queries/heap.c',
  'queries/histogram.c',
  'queries/meanwhile.c',
  'queries/relatives.c',
  'queries/slow_call.c',
  'queries/slow_calls.c',
  'queries/slow_matches.c',
  'queries/slow_pieces.c',
  'queries/stats.c',
  'queries/throttled.c',
  'queries/tree.c',
  'queries/uncalled.c',
)

libdw = dependency('libdw', required: get_option('libdw'))
if libdw.found()
  reader_sources += files(
    'symbols/debug_info.c',
    'symbols/gnu_debug_libdw.c',
    'symbols/inlining_libdw.c',
    'symbols/source_dsym.c',
    'symbols/source_libdw.c',
  )
else
  reader_sources += files(
    'symbols/gnu_debug_none.c',
    'symbols/inlining_none.c',
    'symbols/source_none.c',
  )
endif

# What the reader and the command take from below, compiled apart from the runtime's copy.
support_library = static_library(
  'luge-support',
  common_sources + patcher_pure_sources + coalesced_sources,
  include_directories: includes,
)
reader_dependencies = [dependency('threads'), libdw]
reader_library = static_library(
  'luge-reader',
  reader_sources,
  include_directories: includes,
  dependencies: reader_dependencies,
)
reader_dependency = declare_dependency(
  link_with: [reader_library, support_library],
  include_directories: includes,
  dependencies: reader_dependencies,
)
