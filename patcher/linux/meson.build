patcher_sources += files('code.c', 'image_file.c', 'images.c')
