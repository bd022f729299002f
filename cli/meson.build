cli_sources = files(
  'core/args.c',
  'core/index.c',
  'core/memory.c',
  'core/message.c',
  'core/output.c',
  'core/quantity.c',
  'core/terminal.c',
  'core/text.c',
)
cli_dependencies = []
cli_arguments = []

libiberty = cc.find_library(
  'iberty',
  has_headers: 'libiberty/demangle.h',
  required: get_option('libiberty'),
)
cli_dependencies += libiberty
cli_sources += files(libiberty.found() ? 'core/demangle_libiberty.c' : 'core/demangle_none.c')

# All but main(), so that unit tests and fuzzers can link it.
cli_library = static_library(
  'luge-cli',
  cli_sources + common_sources + patcher_pure_sources,
  c_args: cli_arguments,
  include_directories: includes,
  dependencies: cli_dependencies,
)
cli_dependency = declare_dependency(
  link_with: cli_library,
  include_directories: includes,
  dependencies: cli_dependencies,
)
luge_command = executable('luge', 'main.c', dependencies: cli_dependency, install: true)
