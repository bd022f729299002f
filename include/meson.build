install_headers('luge.h')
