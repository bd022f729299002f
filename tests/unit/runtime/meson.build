# The store and the layers under it, which link without anything above them. Unlike the runtime
# itself, this copy is built with the sanitizers if there are any, and always checks its contracts.
lower_arguments = runtime_arguments + ['-DLUGE_CONTRACTS=1']
lower_layers = static_library(
  'luge-lower-layers',
  lower_sources + lower_sled_sources + contract_sources,
  c_args: lower_arguments,
  include_directories: runtime_includes,
)

names = ['blocks', 'calltree', 'contract', 'file', 'instruction', 'room', 'signal_queue', 'sites']
if host_os == 'linux'
  names += 'filter'
  direct_strings_test = executable(
    'direct_strings_test',
    'direct_strings_test.c',
    objects: direct_objects,
    include_directories: runtime_includes,
    dependencies: check,
    link_with: lower_layers,
  )
  test('direct_strings', direct_strings_test)
endif
foreach name : names
  program = executable(
    name + '_test',
    name + '_test.c',
    c_args: lower_arguments,
    include_directories: runtime_includes,
    dependencies: [check, capstone, runtime_dependencies],
    link_with: lower_layers,
  )
  test(name, program)
endforeach

budget_parts = files(
  '../../../runtime/features/budget/board.c',
  '../../../runtime/features/budget/function_set.c',
)
test(
  'budget',
  executable(
    'budget_test',
    ['budget_test.c', budget_parts],
    c_args: lower_arguments,
    include_directories: runtime_includes,
    dependencies: [check, runtime_dependencies],
    link_with: lower_layers,
  ),
)
