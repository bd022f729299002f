patcher_sources += files('code.c', 'image_file.c', 'images.c', 'in_place.c', 'other_threads.c')
