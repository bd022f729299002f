runtime_sources = files(
  'api.c',
  'clock.c',
  'descriptor.c',
  'engine.c',
  'environment.c',
  'error.c',
  'life.c',
  'modes/budget.c',
  'modes/control.c',
  'modes/cost.c',
  'modes/service.c',
  'modes/snapshot.c',
  'module.c',
  'quiet.c',
  'record/blocks.c',
  'record/file.c',
  'record/names.c',
  'record/recording.c',
  'record/refill.c',
  'record/selection.c',
  'record/session.c',
  'record/writer.c',
  'switching.c',
  'thread.c',
  host_cpu / 'cpu.c',
  host_cpu / 'instruction.c',
  host_cpu / 'preserve.S',
  host_cpu / 'trampolines.S',
)

# What runs straight from a sled, with only the general registers saved: see cpu.h.
event_sources = files(
  'event/append.c',
  'event/aside.c',
  'event/calltree.c',
  'event/dispatch.c',
  'event/profile.c',
  'event/watch.c',
)

runtime_includes = includes + [patcher_includes, include_directories(host_cpu)]
runtime_dependencies = [dependency('threads'), cc.find_library('dl', required: false)]

# Whatever flags the builder gives, the runtime has no sleds, and is not checked by a sanitizer or
# merged with the program by LTO.
runtime_arguments = cc.get_supported_arguments('-fno-xray-instrument')
runtime_options = ['b_sanitize=none', 'b_lto=false', 'b_coverage=false']
static_user_link_arguments = []

subdir('demangle')
subdir('xray')
subdir(host_os)

event_library = static_library(
  'luge-event',
  event_sources,
  c_args: runtime_arguments + [
    '-mgeneral-regs-only',
    '-fno-builtin',
    '-fno-stack-protector',
  ] + cc.get_supported_arguments('-fno-tree-loop-distribute-patterns'),
  include_directories: runtime_includes,
  gnu_symbol_visibility: 'hidden',
  override_options: runtime_options + ['optimization=2'],
  pic: true,
)

libluge = both_libraries(
  'luge',
  runtime_sources + demangle_sources + common_sources + patcher_pure_sources + patcher_sources,
  objects: event_library.extract_all_objects(recursive: false),
  c_args: runtime_arguments,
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
