find_package(prometheus-cpp REQUIRED)
find_package(civetweb REQUIRED)

sparsewire_library(telemetry SOURCES http_server.cc metrics.cc
                   DEPS sparsewire::core prometheus-cpp::core civetweb::civetweb)
