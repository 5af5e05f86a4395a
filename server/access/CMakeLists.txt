find_package(OpenSSL REQUIRED)

sparsewire_library(access SOURCES gatekeeper.cc grant.cc tokens.cc
                   DEPS sparsewire::core OpenSSL::Crypto spdlog::spdlog)
