add_subdirectory(store)
add_subdirectory(catalog)
add_subdirectory(scheduler)
add_subdirectory(ops)
