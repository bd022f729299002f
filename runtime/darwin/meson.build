runtime_sources += files('loading.c', 'process.c', 'thread_state.c', 'threads.c')
runtime_includes += include_directories('.', host_cpu)

# POSIX's name for the field, which Darwin lacks.
runtime_arguments += ['-Dst_ctim=st_ctimespec']

# Visibility alone decides what is exported, and dyld never unloads an image that it calls back.
runtime_link_depends = []
shared_link_arguments = []

# A program may name nothing of ours and still want LUGE_OPTIONS to work.
user_link_arguments = ['-Wl,-u,_luge_start']
pkgconfig_libraries = ['-L${libdir}', '-lluge']
