check = dependency('check', static: meson.is_cross_build())
unit_dependencies = [check, capstone, cli_dependency]

# Each is a program of its own, tests/unit/NAME_test.c.
unit_tests = [
  'binary',
  'rust_demangle',
  'stack',
  'stack_property',
  'text',
  'encoder',
  'options',
]
foreach name : unit_tests
  test(name, executable(name + '_test', name + '_test.c', dependencies: unit_dependencies))
endforeach

# The runtime's own objects are not built to be linked here.
test(
  'instruction',
  executable(
    'instruction_test',
    ['instruction_test.c', '../../runtime/port' / host_cpu / 'instruction.c'],
    dependencies: unit_dependencies,
  ),
)
