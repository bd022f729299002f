# The CMake package finds its files from where it lies, so an installed tree can be moved.
fs = import('fs')
cmake_folder = get_option('libdir') / 'cmake' / 'luge'
headers_from_cmake_folder = get_option('prefix') / get_option('includedir')
if not fs.is_absolute(cmake_folder) and not fs.is_absolute(get_option('includedir'))
  headers_from_cmake_folder = '${CMAKE_CURRENT_LIST_DIR}'
  foreach step : cmake_folder.split('/')
    headers_from_cmake_folder += '/..'
  endforeach
  headers_from_cmake_folder += '/' + get_option('includedir')
endif

foreach name : ['luge-config.cmake', 'luge-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'VERSION': meson.project_version(),
      'HEADERS': headers_from_cmake_folder,
      'SHARED_LIBRARY': host_os == 'darwin' ? 'libluge.dylib' : 'libluge.so',
      'LINK_OPTIONS': ';'.join(user_link_arguments),
      'STATIC_LINK_OPTIONS': ';'.join(user_link_arguments + static_user_link_arguments),
      'SHARED_LINK': ';'.join(pkgconfig_libraries).replace('${libdir}', '${_luge_libraries}'),
    },
    install_dir: cmake_folder,
  )
endforeach

if is_variable('luge_command')
  data = get_option('datadir')
  install_data('completion.bash', rename: 'luge', install_dir: data / 'bash-completion/completions')
  install_data('completion.zsh', rename: '_luge', install_dir: data / 'zsh/site-functions')

  # The page is made from --help, so it takes a command that runs here.
  if not meson.is_cross_build()
    custom_target(
      output: 'luge.1',
      input: ['man_page.py', 'luge.1.in'],
      command: [find_program('python3'), '@INPUT@', luge_command],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man1',
    )
  endif
endif
