se_add_subdirectories()
