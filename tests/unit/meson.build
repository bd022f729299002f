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

subdir('runtime')
