add_library(library STATIC)
