# The layers, from the ground up: see docs/architecture.md.
port_sources = files(
  'port/hot.c',
  'port' / host_cpu / 'cpu.c',
  'port' / host_cpu / 'instruction.c',
  'port' / host_cpu / 'preserve.S',
  'port' / host_os / 'environment.c',
  'port' / host_os / 'process.c',
  'port' / host_os / 'threads.c',
)
base_sources = files(
  'base/backoff.c',
  'base/clock.c',
  'base/descriptor.c',
  'base/error.c',
  'base/fork.c',
  'base/guard.c',
  'base/lock.c',
  'base/service.c',
  'base/side_stack.c',
  'base/signal_queue.c',
)
store_sources = files(
  'store/arena.c',
  'store/block_copy.c',
  'store/blocks.c',
  'store/calltree.c',
  'store/cut_off.c',
  'store/directory.c',
  'store/file.c',
  'store/growth.c',
  'store/incidents.c',
  'store/journal.c',
  'store/journal_copy.c',
  'store/mappings.c',
  'store/members.c',
  'store/packing.c',
  'store/ring.c',
  'store/room.c',
  'store/segment.c',
  'store/slow_calls.c',
  'store/sweep.c',
  'store/table.c',
)
upper_sources = files(
  'registry/module.c',
  'registry/thread.c',
  'record/cost.c',
  'record/description.c',
  'record/feature.c',
  'record/names.c',
  'record/recording.c',
  'record/refill.c',
  'record/selection.c',
  'record/session.c',
  'record/switch_log.c',
  'record/switching.c',
  'record/thread_info.c',
  'record/ticker.c',
  'record/waits.c',
  'record/writer.c',
  'features/alloc/alloc.c',
  'features/alloc/linked_in.c',
  'features/alloc' / host_os / 'wrappers.c',
  'features/budget/batch.c',
  'features/budget/board.c',
  'features/budget/budget.c',
  'features/budget/coarsen.c',
  'features/budget/function_set.c',
  'features/budget/meter.c',
  'features/budget/review.c',
  'features/budget/throttle.c',
  'features/capture/capture.c',
  'features/control/control.c',
  'features/detours' / host_os / 'detours.c',
  'features/libc/calls.c',
  'features/libc/libc.c',
  'features/libc' / host_os / 'wrappers.c',
  'features/profile/profile.c',
  'features/snapshot/snapshot.c',
  'features/upkeep/idle_rings.c',
  'features/upkeep/succession.c',
  'features/upkeep/upkeep.c',
  'features/when/hangs.c',
  'features/when/report.c',
  'features/when' / host_os / 'unwinding.c',
  'features/when/when.c',
  'xray/event_sleds.c',
  'xray/event_types.c',
  'xray/feature.c',
  'xray/handlers.c',
  'xray/inspect.c',
  'xray/logs/basic.c',
  'xray/logs/empty.c',
  'xray/logs/fdr.c',
  'xray/logs/file.c',
  'xray/logs/filter.c',
  'xray/logs/memory_log.c',
  'xray/logs/profiling.c',
  'xray/logs/thread_log.c',
  'xray/message.c',
  'xray/modes.c',
  'xray/objects.c',
  'xray/options.c',
  'xray/patching.c',
  'xray/settings.c',
  'xray' / host_os / 'settings.c',
  'xray/status.c',
  'process/environment.c',
  'process/lifecycle.c',
  'process/loading.c',
  'process' / host_cpu / 'trampolines.S',
  'process' / host_cpu / 'trampolines.c',
  'process' / host_os / 'hooks.c',
  'process' / host_os / 'lifecycle.c',
  'api/luge.c',
  'api/xray.c',
  'api/xray_shared.c',
  'api' / host_cpu / 'xray.S',
)

# Sled code, which runs with only the general registers saved: see port/cpu.h.
lower_sled_sources = files(
  'base/running_handler_sled.c',
  'base/side_stack_sled.c',
  'base/signal_queue_sled.c',
  'store/calltree_sled.c',
  'store/calltree_stack_sled.c',
  'store/waiting_fibers_sled.c',
)
upper_sled_sources = files(
  'record/append_sled.c',
  'record/waits_sled.c',
  'features/budget/budget_sled.c',
  'features/capture/capture_sled.c',
  'features/profile/profile_sled.c',
  'features/when/timing_sled.c',
  'features/when/watch_sled.c',
  'xray/delivery_sled.c',
  'xray/event_sleds_sled.c',
  'xray/logs/basic_sled.c',
  'xray/logs/fdr_sled.c',
  'xray/logs/profiling_sled.c',
  'xray/logs/thread_log_sled.c',
  'process/dispatch_sled.c',
)

runtime_includes = includes + patcher_includes + [
  include_directories('port' / host_cpu, 'port' / host_os, 'port' / host_os / host_cpu),
]
runtime_dependencies = [dependency('threads'), cc.find_library('dl', required: false)]

# Whatever flags the builder gives, the runtime has no sleds, and is not checked by a sanitizer or
# merged with the program by LTO.
runtime_arguments = cc.get_supported_arguments('-fno-xray-instrument', '-fno-lto')
runtime_options = ['b_sanitize=none', 'b_lto=false', 'b_coverage=false']

# Keeps the compiler from turning a loop into a call of the C library.
no_builtins = ['-fno-builtin'] + cc.get_supported_arguments('-fno-tree-loop-distribute-patterns')

sled_arguments = ['-mgeneral-regs-only', '-fno-stack-protector']

# Of the flags for programs that link the runtime, -u is for one that names nothing of ours and still
# wants LUGE_OPTIONS to work.
static_user_link_arguments = []
direct_arguments = []
direct_objects = []
if host_os == 'linux'
  port_sources += files('port/linux/libc.c')
  port_sources += files('port/linux/exits.c', 'port/linux/imports.c', 'port/linux/vdso.c')
  port_sources += files('port/linux/filter.c', 'port/linux/permits.c', 'port/linux/system_calls.c')
  port_sources += files('port/linux/dynamic.c', 'port/linux/switches.c')
  lower_sled_sources += files('port/linux/peek_sled.c', 'port/linux/switches_sled.c')
  lower_sled_sources += files('port/linux/permits_sled.c', 'port/linux/vdso_sled.c')
  upper_sources += files(
    'features/detours/linux/planner.c',
    'features/detours/linux/unwinding.c',
    'features/libc/linux/traced_call.c',
    'process/linux/bus_error.c',
    'process/linux/children.c',
    'process/linux/dlopen.c',
    'process/linux/rejoin.c',
    'process/linux/sandbox.c',
    'process/linux' / host_cpu / 'dlopen.S',
    'process/linux' / host_cpu / 'hooks.S',
  )

  # Bound at load time: the lazy binder takes much stack, and a lock.
  runtime_arguments += '-fno-plt'
  # Sled code calls only the runtime. With direct calls, a test can tell them from taken addresses.
  sled_arguments += '-fplt'
  # One object without landing pads would turn CET or BTI off for a program that links it.
  runtime_arguments += cc.get_supported_arguments(
    host_cpu == 'x86_64' ? '-fcf-protection=full' : '-mbranch-protection=standard',
  )
  # musl would refuse to dlopen any library that needs a runtime with initial-exec variables. There
  # they are reached through descriptors, which the linker takes out again in a program.
  if not is_musl
    runtime_arguments += '-ftls-model=initial-exec'
  else
    runtime_arguments += cc.get_supported_arguments('-mtls-dialect=gnu2')
  endif

  # What the runtime calls in place of the C library: see port/linux/direct.h.
  direct_arguments = ['-include', meson.current_source_dir() / 'port/linux/direct.h']
  direct_objects = static_library(
    'luge-direct',
    'port/linux/direct_calls.c',
    'port/linux/direct_strings.c',
    c_args: runtime_arguments + no_builtins,
    include_directories: runtime_includes,
    gnu_symbol_visibility: 'hidden',
    override_options: runtime_options + ['optimization=2'],
    pic: true,
  ).extract_all_objects(recursive: false)

  runtime_link_depends = files('api/linux/libluge.map')
  shared_link_arguments = [
    '-Wl,--version-script=' + meson.current_source_dir() / 'api/linux/libluge.map',
    '-Wl,-Bsymbolic-functions',
    '-Wl,-z,now',
    # Patched code calls into it for as long as the process lives.
    '-Wl,-z,nodelete',
  ]

  user_link_arguments = ['-Wl,-u,luge_start']
  # A program's libraries look for these symbols in it.
  foreach name : ['luge_*', '__xray_*', '_ZN6__xray*', '__gmon_start__']
    static_user_link_arguments += '-Wl,--export-dynamic-symbol=' + name
  endforeach
  # meson drops a plain -L, and gives an rpath only for a plain -l.
  pkgconfig_libraries = [
    '-L${libdir}',
    '-Wl,--push-state,--no-as-needed,-L${libdir},-lluge,--pop-state',
    '-lluge',
  ]
else
  port_sources += files('port/darwin/peek.c', 'port/darwin/thread_state.c', 'port/darwin/usage.c')

  # Visibility alone decides what is exported, and dyld never unloads an image that it calls back.
  runtime_link_depends = []
  shared_link_arguments = []

  user_link_arguments = ['-Wl,-u,_luge_start']
  pkgconfig_libraries = ['-L${libdir}', '-lluge']
endif

# The store and all that it stands on, which the unit tests link too.
lower_sources = [common_sources, patcher_pure_sources, patcher_sources]
lower_sources += [port_sources, base_sources, store_sources]
contract_sources = files('base/contract.c')

contracts = get_option('contracts')
library_arguments = runtime_arguments + direct_arguments
library_arguments += '-DLUGE_CONTRACTS=@0@'.format(contracts.to_int())

# Intel's Skylake family decodes a jump slowly if it touches a 32-byte boundary, so without this an
# event's cost shifts by several percent with where the linker puts the code.
aligned_jumps = host_cpu != 'x86_64' ? [] : cc.first_supported_argument(
  '-mbranches-within-32B-boundaries',
  '-Wa,-mbranches-within-32B-boundaries',
)

sled_library = static_library(
  'luge-sled',
  lower_sled_sources + upper_sled_sources,
  c_args: library_arguments + aligned_jumps + no_builtins + sled_arguments,
  include_directories: runtime_includes,
  gnu_symbol_visibility: 'hidden',
  override_options: runtime_options + ['optimization=2'],
  pic: true,
)

libluge = both_libraries(
  'luge',
  lower_sources + upper_sources + (contracts ? contract_sources : []),
  objects: [sled_library.extract_all_objects(recursive: false), direct_objects],
  c_args: library_arguments,
  include_directories: runtime_includes,
  dependencies: runtime_dependencies,
  gnu_symbol_visibility: 'hidden',
  override_options: runtime_options,
  link_args: shared_link_arguments,
  link_depends: runtime_link_depends,
  pic: true,
  soversion: '0',
  install: true,
)

import('pkgconfig').generate(
  name: 'luge',
  description: 'A function-call tracer for programs built with XRay sleds',
  libraries: pkgconfig_libraries + user_link_arguments,
  libraries_private: static_user_link_arguments + ['-lpthread', '-ldl'],
  install_dir: get_option('libdir') / 'pkgconfig',
)

luge_dep = declare_dependency(
  link_whole: libluge.get_static_lib(),
  link_args: static_user_link_arguments,
  include_directories: public_includes,
  dependencies: runtime_dependencies,
)
meson.override_dependency('luge', luge_dep)
