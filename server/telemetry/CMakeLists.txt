find_package(prometheus-cpp REQUIRED)
find_package(civetweb REQUIRED)
find_package(nlohmann_json REQUIRED)

sparsewire_library(telemetry SOURCES http_server.cc log.cc metrics.cc
                   DEPS sparsewire::core prometheus-cpp::core civetweb::civetweb
                        nlohmann_json::nlohmann_json spdlog::spdlog)
