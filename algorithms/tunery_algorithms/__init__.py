"""Search algorithms over plain values: no gRPC, no protobuf, no files, no clock."""
