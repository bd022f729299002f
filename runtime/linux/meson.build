runtime_sources += files(
  'allocations.c',
  'exits.c',
  'hooks.c',
  'imports.c',
  'loading.c',
  'process.c',
  'threads.c',
  host_cpu / 'vfork.S',
)
event_sources += files('vdso.c')
runtime_includes += include_directories('.', host_cpu)

# Bound at load time: the lazy binder takes much stack, and a lock.
runtime_arguments += ['-fno-plt', '-ftls-model=initial-exec']
runtime_link_depends = files('libluge.map')
shared_link_arguments = [
  '-Wl,--version-script=' + meson.current_source_dir() / 'libluge.map',
  '-Wl,-Bsymbolic-functions',
  '-Wl,-z,now',
  # Patched code calls into it for as long as the process lives.
  '-Wl,-z,nodelete',
]

# A program may name nothing of ours and still want LUGE_OPTIONS to work, and its libraries look for
# these symbols in it.
user_link_arguments = ['-Wl,-u,luge_start']
foreach name : ['luge_*', '__xray_*', '_ZN6__xray*', '__gmon_start__']
  static_user_link_arguments += '-Wl,--export-dynamic-symbol=' + name
endforeach
pkgconfig_libraries = ['-L${libdir}', '-Wl,--push-state,--no-as-needed,-lluge,--pop-state']
