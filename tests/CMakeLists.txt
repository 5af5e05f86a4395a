find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(scripts)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(e2e)
