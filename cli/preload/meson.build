# What `luge record` preloads into every program of a run, whatever that was built for. It brings
# in the runtime where that can be loaded, and is harmless elsewhere.
libc_argument = '-DLUGE_HOST_IS_MUSL=@0@'.format(is_musl.to_int())
preload_folder = get_option('libdir') / 'luge'
preload_sources = [files('notice.c'), patcher_pure_sources]
preload_settings = {
  'include_directories': includes,
  'gnu_symbol_visibility': 'hidden',
  'override_options': runtime_options + ['b_lundef=false', 'b_asneeded=false'],
}

if host_os == 'darwin'
  # dyld ends a process that an inserted library has no part for. So this one is universal, and the
  # parts for other architectures do not name the runtime.
  parts = [
    shared_library(
      'luge-preload-' + host_cpu,
      'darwin/native.c',
      link_with: libluge.get_shared_lib(),
      link_args: '-Wl,-rpath,@loader_path/..',
      kwargs: preload_settings,
    ),
  ]
  # lld marks arm64e code as arm64.
  others = [host_cpu == 'arm64' ? 'x86_64' : 'arm64']
  others += cc.get_linker_id().contains('lld') ? [] : ['arm64e']
  foreach architecture : others
    parts += shared_library(
      'luge-preload-' + architecture,
      preload_sources + files('darwin/foreign.c'),
      c_args: runtime_arguments + ['-arch', architecture],
      link_args: ['-arch', architecture],
      kwargs: preload_settings,
    )
  endforeach
  preload_library = 'libluge-preload.dylib'
  custom_target(
    input: parts,
    output: preload_library,
    command: [find_program('lipo', 'llvm-lipo', 'llvm-lipo-22'), '-create', '@INPUT@', '-output', '@OUTPUT@'],
    install: true,
    install_dir: preload_folder,
  )
else
  # glibc loads an auxiliary library, and musl takes no notice of one. So only a runtime that was
  # itself built for musl is named as needed. glibc then finds that need met by the soname below.
  preload_library = 'libluge-preload.so'
  shared_module(
    'luge-preload',
    preload_sources + files('linux/preload.c'),
    c_args: runtime_arguments + [
      libc_argument,
      # These would have it call functions that only glibc has.
      '-U_FORTIFY_SOURCE',
      '-U_FILE_OFFSET_BITS',
      '-fno-stack-protector',
    ],
    link_with: is_musl ? libluge.get_shared_lib() : [],
    link_args: [
      '-nostdlib',
      # It stands for the runtime in a program that is linked with that.
      '-Wl,-soname,libluge.so.0',
    ] + (is_musl ? [] : ['-Wl,--auxiliary=$ORIGIN/before-libasan.so/../../libluge.so.0']),
    install: true,
    install_dir: preload_folder,
    install_rpath: is_musl ? '$ORIGIN/..' : '',
    kwargs: preload_settings,
  )
  # The README in it says why the path leads through this folder.
  install_subdir('linux/before-libasan.so', install_dir: preload_folder)
  custom_target(
    output: 'before-libasan.so',
    command: ['mkdir', '-p', '@OUTPUT@'],
    build_by_default: true,
  )
endif
