foreach header : ['luge.h', 'luge_xray.h']
  install_headers(header)
  # For `luge cc`, when it is run from the build folder.
  configure_file(input: header, output: header, command: ['cp', '-p', '@INPUT@', '@OUTPUT@'])
endforeach
