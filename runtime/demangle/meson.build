demangle_sources = files('cxx_' + host_os + '.c', 'demangle.c')
