#pragma once

#include <pugixml.hpp>
#include <string>

#include "absl/status/status.h"
#include "server/store/s3/transport.h"

namespace sparsewire::s3 {

// What an exchange means.
struct Reply : Exchange {
  Reply(Exchange exchange, const Request& request, const Settings& settings);

  // Whether the same request may fare better in a moment.
  bool transient() const;

  // Whether the service failed to serve, as opposed to serving a refusal.
  bool unserved() const;

  // Whether the request may have taken effect although this is not its success.
  bool in_doubt() const;

  pugi::xml_node root() const { return xml.document_element(); }

  absl::Status error;  // With the cause, a remedy if one is known, and no secret.
  std::string code;    // The service's name for the error, such as NoSuchKey.
  pugi::xml_document xml;

  // An earlier attempt at the request may have taken effect, or may yet.
  bool repeated = false;
};

}  // namespace sparsewire::s3
