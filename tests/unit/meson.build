check = dependency('check', static: meson.is_cross_build())
unit_dependencies = [check, capstone, cli_dependency]

# Each is a program of its own, tests/unit/NAME_test.c.
unit_tests = [
  'binary',
  'names',
  'rust_demangle',
  'text',
  'encoder',
  'options',
  'pack',
]
foreach name : unit_tests
  test(name, executable(name + '_test', name + '_test.c', dependencies: unit_dependencies))
endforeach

# The reader's tests link nothing of the command. Each has its arguments for the linker.
reader_tests = {
  'clock': [],
  'fibers': [],
  'index_property': [],
  'segments': [],
  'slow_calls': [],
  'stack': [],
  'stack_property': [],
  'tick_property': [],
}
if host_os == 'linux'
  reader_tests += {
    'live': [],
    'reader_sharing': '-Wl,--build-id',
    'reader_failure': '-Wl,--build-id,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free',
  }
endif
foreach name, link_arguments : reader_tests
  test(
    name,
    executable(
      name + '_test',
      name + '_test.c',
      c_args: '-DHAS_SOURCE_LINES=@0@'.format((libdw.found() and get_option('debug')).to_int()),
      link_args: link_arguments,
      dependencies: [check, reader_dependency],
    ),
    # Unlike the command, the reader frees everything.
    env: {'LSAN_OPTIONS': 'detect_leaks=1'},
    # check limits each case, which catches a hang. Under qemu all of them take minutes.
    timeout: 120,
  )
endforeach

subdir('runtime')
