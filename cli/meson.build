cli_sources = files(
  'core/args.c',
  'core/buffer.c',
  'core/memory.c',
  'core/message.c',
  'core/output.c',
  'core/terminal.c',
  'core/text.c',
  'core/utf8.c',
)
cli_dependencies = [reader_dependency]
cli_arguments = []

# Recording. The preloaded library looks for the runtime in the folder above its own.
subdir('preload')
runtime_file = host_os == 'darwin' ? 'libluge.0.dylib' : 'libluge.so.0'
custom_target(
  output: runtime_file,
  command: ['ln', '-sf', '../runtime' / runtime_file, '@OUTPUT@'],
  depends: libluge.get_shared_lib(),
  build_by_default: true,
)
cli_sources += files(
  'commands/record.c',
  'commands/snap.c',
  'record/capture.c',
  'record/flags.c',
  'record' / host_os / 'live_patches.c',
  'record/live_planner.c',
  'record' / host_os / 'memory_file.c',
  'record/path.c',
  'record/planner.c',
  'record' / host_os / 'process_state.c',
  'record/preload.c',
  'record/remote.c',
  'record/run.c',
  'record/sledded.c',
  'record/summary.c',
  'record/supervise.c',
  'record' / host_os / 'terminal_signals.c',
)

# Programs without sleds. Either CPU's can be looked at anywhere.
cli_sources += files(
  'detour/analysis.c',
  'detour/arm64/assembler.c',
  'detour/arm64/decode.c',
  'detour/code.c',
  'detour/frames.c',
  'detour/functions.c',
  'detour/listing.c',
  'detour/plan.c',
  'detour/references.c',
  'detour/regions.c',
  'detour/stubs.c',
  'detour/support.c',
  'detour/tables.c',
  'detour/unwind.c',
  'detour/windows.c',
  'detour/x86_64/assembler.c',
)

# Attaching to a running process. The runtime's own code judges its seccomp filters.
cli_includes = includes
cli_sources += files('attach' / host_os / 'attach.c')
if host_os == 'linux'
  cli_includes += include_directories('../runtime/port/linux' / host_cpu)
  cli_sources += files(
    '../runtime/port/linux/filter.c',
    '../runtime/port/linux/system_calls.c',
    'attach/linux/access.c',
    'attach/linux/connection.c',
    'attach/linux' / host_cpu / 'cpu.c',
    'attach/linux/images.c',
    'attach/linux/library.c',
    'attach/linux/loan.c',
    'attach/linux/own_thread.c',
    'attach/linux/pause.c',
    'attach/linux/proc.c',
    'attach/linux/safe_point.c',
    'attach/linux/seccomp.c',
    'attach/linux/target.c',
    'attach/linux/tracee.c',
    'attach/linux/tracer.c',
    'record/linux/remote_plan.c',
  )
endif

# Compiling programs, and looking at them as files.
cli_sources += files(
  'cargo/project.c',
  'cargo/wrapper.c',
  'commands/cargo.c',
  'commands/cc.c',
  'commands/doctor.c',
  'commands/list.c',
  'compile/clang.c',
  'compile/compiler.c',
  'compile/gcc.c',
  'compile/kcfi.c',
  'compile/link.c',
  'compile/xray_flags.c',
  'core/alias.c',
  'core/locate.c',
  'core' / host_os / 'locate.c',
  'core/program.c',
  'core/words.c',
  'inspect' / host_os / 'clock_source.c',
  'inspect/diagnose.c',
  'inspect' / host_cpu / 'probe.c',
  'inspect/self_test.c',
)
capstone = dependency('capstone', required: get_option('capstone'), include_type: 'system')
cli_dependencies += [dependency('threads'), cc.find_library('dl', required: false)]
cli_sources += files(capstone.found() ? 'inspect/decoder_loader.c' : 'inspect/decoder_none.c')
decoder_sources = files('inspect/decoder_capstone.c', 'inspect/operation_capstone.c')
if capstone.found()
  shared_module(
    'luge-decoder',
    decoder_sources,
    name_prefix: '',
    name_suffix: 'so',
    include_directories: includes,
    dependencies: capstone,
    install: true,
    install_dir: get_option('libdir') / 'luge',
  )
endif
cli_arguments += [
  '-DLUGE_HOST_OS="@0@"'.format(host_os),
  '-DLUGE_SHARED_LIBRARY="libluge.@0@"'.format(host_os == 'darwin' ? 'dylib' : 'so'),
  '-DLUGE_PRELOAD_LIBRARY="@0@"'.format(preload_library),
  libc_argument,
  '-DLUGE_PROBE_SECTIONS="cli/inspect/@0@/sections.h"'.format(host_os),
  '-DLUGE_PREFIX="@0@"'.format(get_option('prefix')),
  '-DLUGE_BIN_FOLDER="@0@"'.format(get_option('bindir')),
  '-DLUGE_LIB_FOLDER="@0@"'.format(get_option('libdir')),
  '-DLUGE_INCLUDE_FOLDER="@0@"'.format(get_option('includedir')),
]

# Reading traces, and reporting on them.
cli_sources += files(
  'commands/diff.c',
  'commands/dump.c',
  'commands/report.c',
  'commands/slowest.c',
  'input/distinct.c',
  'input/empty.c',
  'input/uncalled.c',
  'input/flags.c',
  'input/heap.c',
  'input/input.c',
  'input/stored.c',
  'input/values.c',
  'report/allocations.c',
  'report/branches.c',
  'report/call_tree.c',
  'report/functions.c',
  'report/overview.c',
  'report/points.c',
  'report/ranking.c',
  'report/relatives.c',
  'report/request.c',
  'report/slow_json.c',
  'report/slow_text.c',
  'report/table.c',
  'report/waiting.c',
)

# Pushing to a store, and reading from one.
cli_sources += files(
  'commands/push.c',
  'push/follow.c',
  'push/ledger.c',
  'push/outbox.c',
  'push/pusher.c',
  'push/pyroscope_body.c',
  'push/pyroscope_state.c',
  'push/slow_rows.c',
  'push/sources.c',
  'push/to_clickhouse.c',
  'push/to_pyroscope.c',
  'push/window.c',
  'store/address.c',
  'store/as_trace.c',
  'store/clickhouse.c',
  'store/dates.c',
  'store/exchange.c',
  'store/fetch.c',
  'store/label_set.c',
  'store/rows.c',
  'store/tables.c',
)
libcurl = dependency('libcurl', required: get_option('libcurl'), include_type: 'system')
cli_sources += files(libcurl.found() ? 'store/http_loader.c' : 'store/http_none.c')
if libcurl.found()
  shared_module(
    'luge-http',
    'store/http_curl.c',
    name_prefix: '',
    name_suffix: 'so',
    include_directories: includes,
    dependencies: libcurl,
    install: true,
    install_dir: get_option('libdir') / 'luge',
  )
endif

# Exports and the page.
cli_sources += files(
  'commands/export.c',
  'commands/view.c',
  'export/chrome.c',
  'export/destination.c',
  'export/flame.c',
  'export/flamegraph.c',
  'export/folded.c',
  'export/identities.c',
  'export/labels.c',
  'export/paths.c',
  'export/perfetto.c',
  'export/pprof.c',
  'export/protobuf.c',
  'export/slices.c',
  'export/speedscope.c',
  'export/xray.c',
  'view/allocations.c',
  'view/annotations.c',
  'view/answers.c',
  'view/browser.c',
  'view/catalogue.c',
  'view' / host_os / 'desktop.c',
  'view/excerpt.c',
  'view/finder.c',
  'view/json.c',
  'view/notes.c',
  'view/page.c',
  'view/period_sums.c',
  'view/periods.c',
  'view/rows.c',
  'view/server.c',
  'view/spotlight.c',
  'view/subject.c',
  'view/sums.c',
  'view/sweep.c',
  'view/timeline.c',
  'view/zoom.c',
)
microhttpd = dependency(
  'libmicrohttpd',
  version: '>=0.9.73',
  required: get_option('microhttpd'),
  include_type: 'system',
)
cli_sources += files(microhttpd.found() ? 'view/httpd_loader.c' : 'view/httpd_none.c')
if microhttpd.found()
  shared_module(
    'luge-httpd',
    'view/httpd_microhttpd.c',
    name_prefix: '',
    name_suffix: 'so',
    include_directories: includes,
    dependencies: microhttpd,
    install: true,
    install_dir: get_option('libdir') / 'luge',
  )
endif
zlib = dependency('zlib', required: get_option('zlib'), include_type: 'system')
cli_dependencies += zlib
cli_sources += files(zlib.found() ? 'export/deflate_zlib.c' : 'export/deflate_none.c')
embedded_texts = {
  'flamegraph_style': ['export/palette.css', 'export/flamegraph.css'],
  'flamegraph_script': ['export/shared.js', 'export/flamegraph.js'],
  'page_style': ['export/palette.css', 'view/page/page.css'],
  'page_body': ['view/page/page.html'],
  'page_script': [
    'export/shared.js',
    'view/page/trace.js',
    'view/page/excerpt.js',
    'view/page/sums.js',
    'view/page/heap.js',
    'view/page/source.js',
    'view/page/state.js',
    'view/page/widgets.js',
    'view/page/gestures.js',
    'view/page/table.js',
    'view/page/flame.js',
    'view/page/tracks.js',
    'view/page/minimap.js',
    'view/page/calls.js',
    'view/page/timeline.js',
    'view/page/histogram.js',
    'view/page/details.js',
    'view/page/lists.js',
    'view/page/scope.js',
    'view/page/main.js',
  ],
}
foreach name, parts : embedded_texts
  cli_sources += custom_target(
    input: parts,
    output: name + '.c',
    command: [find_program('embed.sh'), name, '@INPUT@'],
    capture: true,
  )
endforeach

# All but main(), so that unit tests and fuzzers can link it.
cli_library = static_library(
  'luge-cli',
  cli_sources,
  c_args: cli_arguments,
  include_directories: cli_includes,
  dependencies: cli_dependencies,
)
cli_dependency = declare_dependency(
  link_with: cli_library,
  include_directories: includes,
  dependencies: cli_dependencies,
)
luge_command = executable('luge', 'main.c', dependencies: cli_dependency, install: true)
subdir('assemble')

# cargo runs `cargo luge` by this name.
custom_target(
  output: 'cargo-luge',
  command: ['ln', '-sf', 'luge', '@OUTPUT@'],
  depends: luge_command,
  build_by_default: true,
)
install_symlink('cargo-luge', install_dir: get_option('bindir'), pointing_to: 'luge')
