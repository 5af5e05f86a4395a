sparsewire_test(proto_test
  SOURCES array_codec_test.cc enum_codec_test.cc payload_stream_test.cc wire_test.cc
  DEPS sparsewire::transport)
