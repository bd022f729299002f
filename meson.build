project(
  'luge',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
host_os = host_machine.system()
is_musl = host_os == 'linux' and cc.get_define('__GLIBC__', prefix: '#include <features.h>') == ''
host_cpu = {'x86_64': 'x86_64', 'aarch64': 'arm64'}.get(host_machine.cpu_family(), '')
if host_cpu == '' or host_os not in ['linux', 'darwin']
  error('luge runs on x86_64 and arm64, under Linux and macOS')
endif

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DLUGE_VERSION="@0@"'.format(meson.project_version()),
  '-DLUGE_HOST_CPU=LUGE_CPU_' + host_cpu.to_upper(),
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wstrict-prototypes',
  '-Wvla',
  language: 'c',
)
if host_os == 'darwin'
  # POSIX's name for the field, which Darwin lacks.
  add_project_arguments('-Dst_ctim=st_ctimespec', language: 'c')
endif
public_includes = include_directories('include')
includes = [include_directories('.'), public_includes]

subdir('include')
subdir('common')
subdir('patcher')
subdir('runtime')

# A parent project wants the library alone, without the dependencies of the rest.
if get_option('command').disable_auto_if(meson.is_subproject()).allowed()
  subdir('reader')
  subdir('cli')
  if get_option('tests').enabled()
    subdir('tests')
  endif
endif
subdir('packaging')
