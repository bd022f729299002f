cli_sources = files(
  'core/args.c',
  'core/memory.c',
  'core/message.c',
)
cli_dependencies = []
cli_arguments = []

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
